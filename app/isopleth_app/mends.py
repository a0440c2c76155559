"""Mends for two races in Panel 1.9, which a busy page meets."""

from bokeh.document import Document
from panel.io import document as panel_document
from panel.reactive import Syncable

_send_if_flagged = panel_document._dispatch_msgs


async def _send_queued(document: Document) -> None:
    """While its socket is in use, Panel queues a page's messages, and raises a flag to send them.

    A task that has sent some lowers the flag even if more were queued meanwhile. Those then wait
    for the next change, which never comes if the page is waiting for them in turn.
    """
    if document in panel_document._WRITE_MSGS:
        panel_document._WRITE_BLOCK[document] = True
    await _send_if_flagged(document)


def mend_panel() -> None:
    """Have Panel send all that it has queued, and run every callback under the page's lock."""
    panel_document._dispatch_msgs = _send_queued
    # A click that arrives behind another change runs unlocked, where a plot cannot be changed.
    for coroutine in Syncable._event_coroutine, Syncable._change_coroutine:
        coroutine.lock = True
