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


def test_a_rewritten_template_is_sent_again():
    editions = {"kept": 1, "rewritten": 1}
    hands = Mock(editions=editions.copy, too_new=set())
    hands.load = lambda keys: [(key, "ada", b"") for key in sorted(keys)]
    client, reports = ScannerClient(hands), SimpleQueue()
    scanner, services = Pipe()
    with scanner, services:
        client.attach(os.dup(services.fileno()), reports.put, lambda: None)
        scanner.send(Ready())
        assert len(scanner.recv().hands) == 2
        editions["rewritten"] = 2
        client.sync_gallery()
        assert scanner.recv().hand_ids == ("rewritten",)
        assert [hand.hand_id for hand in scanner.recv().hands] == ["rewritten"]
