"""`symbayes serve`: the editor, in the browser."""

import signal
from contextlib import suppress

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8642, metavar="N", help="8642, or 0 for any free port.")
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
def serve(port: int, no_browser: bool) -> None:
    """Open the editor in a browser.

    It needs no network, and only this machine can reach it. The browser keeps your work for each port.
    """
    import threading
    import webbrowser

    from symbayes.web.server import Server

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers end too
    with Server(port) as server, suppress(KeyboardInterrupt):
        click.echo(f"The editor is at {server.url}\nPress Ctrl-C to stop.")
        if not no_browser:  # opening some browsers waits until they are closed
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
