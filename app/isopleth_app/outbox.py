"""Mends a race in Panel 1.9 that can freeze a page on a busy server.

While its socket is in use, Panel queues a page's messages and raises a flag, without which its
sending task does nothing. A task that ends lowers the flag even if more was queued meanwhile. That
then waits for the next change, which never comes if the page is waiting for it in turn.
"""

from bokeh.document import Document
from panel.io import document as panel_document

_send_if_flagged = panel_document._dispatch_msgs


async def _send_queued(document: Document) -> None:
    if document in panel_document._WRITE_MSGS:
        panel_document._WRITE_BLOCK[document] = True
    await _send_if_flagged(document)


def mend() -> None:
    """Have Panel send all that it has queued."""
    panel_document._dispatch_msgs = _send_queued
