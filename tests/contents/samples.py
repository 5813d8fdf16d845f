"""Files to attach, and a queue with a schema."""

import io
import json

import pypdf
from PIL import Image
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from queues.attachments.storing import storage
from tests.support.tenants import Tenant
from workspaces import tokens
from workspaces.api_keys import create_api_key
from workspaces.models import ApiKey

INVOICES = """
queues:
  invoices:
    schema:
      type: object
      properties:
        customer: {type: string, title: Customer, minLength: 2}
        amount: {type: number, title: Amount due, minimum: 0, multipleOf: 0.01}
        due: {type: string, format: date, title: Due on}
        level: {enum: [first, second, final]}
        paid: {type: boolean}
        seen: {type: string, format: date-time}
        lines: {type: array, items: {type: object, required: [sku]}}
      required: [customer, amount]
  orders: {}
agents:
  clerk: {kind: worker, consumes: [invoices]}
  intake: {kind: worker, consumes: [orders], adds_to: [invoices]}
"""
FITTING = {"customer": "Acme", "amount": 10}


def parts(files):
    return [("file", each) for each in files.items()]


def add_with(tenant, files, queue="tickets", status=None, **case):
    form = {"case": json.dumps({"title": "A case"} | case)}
    reply = tenant.post(f"/queues/{queue}/cases", data=form, files=parts(files), status=status)
    return reply["cases"][0]["id"] if "cases" in reply else reply


def attach(tenant, path, files, **options):
    reply = tenant.post(f"{path}/attachments", files=parts(files), **options)
    return reply.get("attachments", reply)


def names_on(tenant, case):
    return [each["name"] for each in tenant.get(f"/cases/{case}/attachments")["results"]]


def scoped(tenant, *scopes):
    key = create_api_key(actor=tenant.actor, membership=tenant.membership, name="Scoped")
    ApiKey.objects.filter(digest=tokens.digest(key)).update(scopes=list(scopes))
    return Tenant(tenant.membership, key, tenant.url)


def stored_files(folder=""):
    try:
        folders, files = storage().listdir(folder)
    except FileNotFoundError:
        return set()
    return {f"{folder}{name}" for name in files}.union(*(stored_files(f"{folder}{name}/") for name in folders))


def picture(format="PNG", size=(40, 20), **options):
    Image.new("RGB", size, "teal").save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def pdf(*pages, password=None):
    """A page is its text, its drawing commands as bytes, or None for a scan."""
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    for text in pages:
        if text is None:
            writer.append(io.BytesIO(picture("PDF")))
            continue
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(text if isinstance(text, bytes) else f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
        )
        page.replace_contents(stream.flate_encode())
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()
