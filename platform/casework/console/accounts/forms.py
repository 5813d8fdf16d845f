from typing import Any

from allauth.account.fields import EmailField, SetPasswordField
from django import forms

from casework.console.forms import ActionForm
from core import limits


class PlainForm(ActionForm):
    """The one form of a page outside any workspace."""

    def __init__(self, data: Any = None, **initial: Any) -> None:
        super().__init__("id", data)
        self.initial = initial


class NameForm(PlainForm):
    name = forms.CharField(
        required=False, max_length=limits.NAME_CHARS, widget=forms.TextInput({"autocomplete": "name"})
    )


class AddressForm(PlainForm):
    email = EmailField(max_length=254)


class NewAccountForm(AddressForm, NameForm):
    password = SetPasswordField(label="Password")


class WorkspaceForm(PlainForm):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    slug = forms.CharField(
        required=False,
        label="Short name",
        help_text="Part of its web address, and cannot be changed. Leave it empty to make one from the name.",
    )
