"""XMODEM against a scripted sender, in virtual time."""

import binascii
import io

import pytest
from xmodem import ACK, CRC, EOT, NAK, SOH

from appliance.admin.console.editor import CancelledError
from appliance.admin.console.transfer import Transfer

BLOCKS = [bytes([number]) * 128 for number in range(65, 71)]
SX_TRIES = 10


def packet(number, block):
    return SOH + bytes([number, 255 - number]) + block + binascii.crc_hqx(block, 0).to_bytes(2)


class Wire:
    def __init__(self):
        self.now_s = 0
        self.sent = b""
        self.unread = b""

    def read_bytes(self, count, wait_s):
        data, self.unread = self.unread[:count], self.unread[count:]
        self.now_s += wait_s * (len(data) < count)
        return data

    def write_bytes(self, data):
        self.sent += data

    def stay_awake(self, *arguments, **keywords):
        pass

    write = discard_input = stay_awake


class Sender(Wire):
    """Its fourth packet is damaged the first time."""

    def __init__(self, damage):
        super().__init__()
        self._packets = [packet(number, block) for number, block in enumerate(BLOCKS, 1)] + [EOT]
        self._damage = {3: damage}

    def write_bytes(self, data):
        super().write_bytes(data)
        done = self.sent.count(ACK)
        if done < len(self._packets):
            self.unread += self._damage.pop(done, bytes)(self._packets[done])


class Dawdler(Wire):
    def read_bytes(self, count, wait_s):
        return b"\x03" if self.now_s >= 90 else super().read_bytes(count, wait_s)


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[1:], lambda whole: EOT + whole[1:], lambda whole: whole[:-9]],
    ids=["start lost", "start garbled", "end lost"],
)
def test_a_damaged_block_is_sent_again_and_never_ends_the_file(damage):
    sender, received = Sender(damage), io.BytesIO()
    Transfer(sender).receive("a.csv", received, 1 << 20)
    assert received.getvalue() == b"".join(BLOCKS)
    assert sender.sent.count(NAK) == 1


def test_picking_the_file_slowly_queues_no_more_invitations_than_sx_bears():
    wire = Dawdler()
    with pytest.raises(CancelledError):
        Transfer(wire).receive("a.csv", io.BytesIO(), 1 << 20)
    assert wire.sent == CRC * SX_TRIES
