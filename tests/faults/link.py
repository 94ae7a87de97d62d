"""A loopback relay between workers and brokers, which can be made slow."""

import asyncio
import threading
from contextlib import suppress

from tests.support.tools import free_port


class Link:
    """Delays every byte by half of `round_trip` seconds in each direction, without limiting throughput."""

    def __init__(self):
        self.round_trip = 0
        self.loop = asyncio.new_event_loop()
        self.servers = []
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def relay_to(self, port):
        """Open a port that leads to `port`, and return it."""

        async def connect(reader, writer):
            with suppress(OSError):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(self.carry(reader, far_writer), self.carry(far_reader, writer))
            writer.close()

        near = free_port()
        server = asyncio.start_server(connect, "127.0.0.1", near)
        self.servers.append(asyncio.run_coroutine_threadsafe(server, self.loop).result())
        return near

    async def carry(self, reader, writer):
        in_flight = asyncio.Queue()

        async def deliver():
            while chunk := await in_flight.get():
                due, data = chunk
                await asyncio.sleep(due - self.loop.time())
                if not writer.is_closing():
                    writer.write(data)
            writer.close()

        delivery = asyncio.create_task(deliver())
        with suppress(OSError):
            while data := await reader.read(1 << 20):
                in_flight.put_nowait((self.loop.time() + self.round_trip / 2, data))
        in_flight.put_nowait(None)
        await delivery

    def close(self):
        for server in self.servers:
            self.loop.call_soon_threadsafe(server.close)
