import click


@click.command("dap")
def command() -> None:
    """Serve an editor's debugger: the Debug Adapter Protocol, on stdin and stdout."""
    from stepwell.frontends.dap.serving import serve

    serve()
