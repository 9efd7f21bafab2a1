"""The RS-485 port, as libosdp reads and writes it."""

import osdp


class Line(osdp.SerialChannel):
    """Keeps the last frame sent, and a port's fault, which would be lost inside the C library."""

    def __init__(self, device: str, baud: int) -> None:
        super().__init__(device, baud)
        self.port.write_timeout = 0.1
        self.last_frame = b""
        self.fault: OSError | None = None

    def read(self, max_bytes: int) -> bytes:
        try:
            return super().read(max_bytes)
        except OSError as error:
            self.fault = error
            return b""

    def write(self, buf: bytes) -> int:
        self.last_frame = bytes(buf)
        try:
            return super().write(buf)
        except OSError as error:
            self.fault = error
            return -1

    def flush(self) -> None:
        """Nothing to do: each refresh reads the port empty."""
