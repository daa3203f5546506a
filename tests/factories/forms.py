"""Sends the forms of a page as a browser would, and shows what they did."""

from urllib.parse import urljoin

import lxml.html
from sqlalchemy import select
from werkzeug.datastructures import MultiDict

from annotator.core.database import Base


class Form:
    """The form on the page at `address` whose button says `label`."""

    def __init__(self, client, address, label):
        page = client.get(address, follow_redirects=True)
        buttons = lxml.html.fromstring(page.text).xpath("//form[@method='post']//button")
        [button, *_others] = [one for one in buttons if label in one.text_content()]
        form = next(button.iterancestors("form"))
        self.client, self.fields = client, MultiDict(form.form_values())
        if button.get("name"):
            self.fields[button.get("name")] = button.get("value", "")
        action = button.get("formaction") or form.get("action") or ""
        self.action = urljoin(page.request.full_path, action)

    def send(self, **changes):
        fields = self.fields.copy()
        for name, value in changes.items():
            fields[name] = value
        return self.client.post(self.action, data=fields)


def press(client, address, label, **fields):
    """The page that the button leads to."""
    response = Form(client, address, label).send(**fields)
    if response.status_code == 302:
        return client.get(response.location.partition("#")[0], follow_redirects=True)
    return response


def words(page):
    return " ".join(lxml.html.fromstring(page.text).text_content().split())


def everything(session):
    """Every row that people's acts can change."""
    tables = [table for table in Base.metadata.sorted_tables if table.name != "sent_form"]
    return {table.name: session.execute(select(table)).all() for table in tables}
