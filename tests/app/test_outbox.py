import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from bokeh.document import Document
from panel.io import document as panel_document

import isopleth_app.page  # noqa: F401  (it applies the mend)


class Connection:
    """A socket whose writes end when the test says so."""

    protocol = SimpleNamespace(create=lambda _, events: events)

    def __init__(self):
        self._socket, self.sent, self.written = self, [], asyncio.Future()

    def write(self, msg):
        self.sent += msg
        return [self.written]


def test_a_message_queued_as_the_last_write_ends_is_sent(monkeypatch):
    monkeypatch.setitem(panel_document.extra_socket_handlers, Connection, Connection.write)

    async def race():
        document, connection = Document(), Connection()
        panel_document.schedule_write_events(document, [connection], ["first"])
        await asyncio.sleep(0)
        connection.written.set_result(None)
        panel_document.schedule_write_events(document, [connection], ["second"])
        for _ in range(10):
            await asyncio.sleep(0)
        return connection.sent

    with ThreadPoolExecutor(1) as thread:  # the browser's driver may hold this thread's loop
        assert thread.submit(asyncio.run, race()).result() == ["first", "second"]
