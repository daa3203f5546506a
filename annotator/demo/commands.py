import webbrowser

import click
from sqlalchemy import select

from annotator.accounts.operations import link_token
from annotator.accounts.tables import Organiser
from annotator.core.home import Home
from annotator.core.terminal import home_folder, home_option
from annotator.server import port_option, reserved_address, run_server

HOST = "127.0.0.1"


@click.command()
@port_option
@click.option("--browser/--no-browser", default=True, help="Open the sign-in link.")
@home_option
def demo(port: int, browser: bool) -> None:
    """Build sample studies, serve them, and print a sign-in link.

    The demo lives in the folder `demo` of the home, apart from your own studies. Delete that
    folder to start again.
    """
    root = home_folder() / "demo"
    if not root.exists():
        click.echo("Building the demo. This takes about a minute, once.")
        from annotator.demo.building import build_demo

        with reserved_address(HOST, port):
            build_demo(root)

    def announce() -> None:
        with home.session() as session:
            visitor = session.scalars(select(Organiser).order_by(Organiser.id).limit(1)).one()
            link = f"{home.address}/enter/{link_token(session, visitor, 'enter')}"
        click.echo(f"The demo's home is {home.root}. Ctrl-C stops it.\nSign in: {link}")
        if browser:
            webbrowser.open(link)

    with Home(root) as home:
        run_server(home, HOST, port, worker=True, on_ready=announce)
