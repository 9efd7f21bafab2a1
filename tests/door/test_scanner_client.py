import os
from multiprocessing import Pipe
from queue import SimpleQueue
from unittest.mock import Mock

from appliance.daemon.scanner_client import ScannerClient
from appliance.scanner.messages import Check, Examined, Finding, Ready
from hw_sim.waiting import PATIENCE_S


def test_a_hand_is_asked_for_only_once_the_scanner_has_been_sent_the_check():
    client = ScannerClient(Mock(editions=dict, load=list))
    findings, reports = (Finding("hand", True, ""),), SimpleQueue()
    scanner, services = Pipe()

    def invite():
        assert scanner.poll(0)
        scanner.send(Examined(scanner.recv().request, findings))

    with scanner, services:
        client.attach(os.dup(services.fileno()), reports.put, lambda: None)
        scanner.send(Ready())
        reports.get(timeout=PATIENCE_S)
        assert client.examine(Check.LIVE_HAND, invite) == findings
