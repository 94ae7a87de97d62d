"""TLS for the connections that the scorer makes."""

import ssl
from os import PathLike


def client_context(ca_file: str | PathLike[str] | None = None) -> ssl.SSLContext:
    """Verify the chain and the host name, as Java's clients and curl do.

    Python's strict mode also demands extensions that a CA from plain `openssl req -x509` lacks.
    """
    context = ssl.create_default_context(cafile=ca_file)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
