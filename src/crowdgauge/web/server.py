"""Starts the app on this computer's loopback address, and nowhere else."""

import socket

import uvicorn

from ..errors import InputError
from .guards import ADDRESS
from .jobs import Jobs

USUAL_PORT = 8765


def listen(port: int | None = None) -> socket.socket:
    """A listening socket. With no `port`, it takes the usual one, or any free one if that is in use."""
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"The port must be from 0 to 65535, not {port}.", "port")
    try:
        return socket.create_server((ADDRESS, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another with --port.", "port"
        ) from error


def run(listener: socket.socket) -> None:
    """Serve until interrupted."""
    runner = Jobs([f"{__package__}.app"])
    # Imported only now, so that the workers load the numerical libraries at the same time.
    from .app import create_app

    config = uvicorn.Config(
        create_app(runner),
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run(sockets=[listener])
