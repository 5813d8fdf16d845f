"""Sending a page's form as a browser would, without one."""

import re
from html.parser import HTMLParser


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.fields, self.select, self.area = [], {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append(fields := {})
            self.fields = fields
        elif tag == "input" and "name" in given and (given.get("type") != "checkbox" or "checked" in given):
            value = given.get("value", "on" if given.get("type") == "checkbox" else "")
            self.fields.setdefault(given["name"], []).append(re.sub("[\r\n]", "", value))
        elif tag == "select":
            self.select = self.fields[given["name"]] = []
        elif tag == "option" and self.select is not None and (not self.select or "selected" in given):
            self.select[:] = [given["value"]]
        elif tag == "textarea":
            self.area = self.fields[given["name"]] = [""]

    def handle_data(self, text):
        if self.area:
            self.area[0] = re.sub("\r\n|\r|\n", "\r\n", text.removeprefix("\n"))

    def handle_endtag(self, tag):
        self.area = None
        if tag == "select":
            self.select = None
        if tag == "form":
            self.fields = {}


def form_on(reply, action):
    """What the form would send untouched: a list of values for each name."""
    parser = _Fields()
    parser.feed(reply.text)
    return next(fields for fields in parser.forms if fields.get("action") == [action])


def send(client, path, action, changes=None, *, opened=None):
    """`opened` is the page as it was loaded earlier."""
    return client.post(path, form_on(opened or client.get(path), action) | (changes or {}), follow=True)
