"""The checks of webhooks, and how the receiver reads a request."""

import base64
import hmac
import json
from dataclasses import replace

from fleet import receiver
from fleet.records import Arrival

from .sound import USER, CheckerTest, acknowledge_run, segment, store


class Webhooks(CheckerTest):
    def setUp(self):
        """A run parks twice for one interrupt. Its ending is turned down once, and then delivered twice."""
        self.begin("webhooks")
        prompt, answer = ("prompted", {"id": "p"}), ("decided", {"answer": {"prompt": "p", "choice": "once"}})
        store(self.thread, segment("r", prompt, prompt, answer))
        acknowledge_run(self.thread, {})
        ended = Arrival("e3", "e3", "run.completed", "r", USER, "body 3", is_signed=True)
        self.arrivals = self.records.arrivals["t"] = [
            Arrival("e1", "e1", "interrupt.raised", "p", USER, "body 1", is_signed=True),
            Arrival("e2", "e2", "interrupt.answered", "p", USER, "body 2", is_signed=True),
            replace(ended, is_accepted=False),
            replace(ended),
            replace(ended),
        ]

    def deliver_events(self):
        """These tests say what arrives."""

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_each_kind_of_event_that_never_came(self):
        for type in ("interrupt.raised", "interrupt.answered", "run.completed"):
            self.records.arrivals["t"] = [arrival for arrival in self.arrivals if arrival.type != type]
            self.assert_caught("every_event_is_delivered", type)

    def test_an_event_that_was_only_turned_down(self):
        del self.arrivals[-2:]
        self.assert_caught("every_event_is_delivered", "run.completed")
        self.assert_caught("deliveries_are_repeated_until_accepted", "e3")

    def test_an_event_that_went_with_its_thread(self):
        self.thread.owner, self.thread.history, self.thread.runs = None, [], []
        self.assert_sound()
        del self.arrivals[2:]
        self.assert_caught("events_outlive_their_thread", "run r")

    def test_an_event_that_did_not_happen(self):
        self.arrivals.append(Arrival("e4", "e4", "run.failed", "r", USER, "body 4", is_signed=True))
        self.assert_caught("events_tell_what_is_stored", "run.failed")

    def test_an_event_that_names_another_tenant(self):
        self.arrivals[0].owner = "acme/alice"
        self.assert_caught("events_tell_what_is_stored", "names acme/alice")

    def test_an_event_under_two_ids(self):
        self.arrivals[-1].id = self.arrivals[-1].id_in_body = "e4"
        self.assert_caught("an_event_has_one_id", "['e3', 'e4']")

    def test_a_header_that_differs_from_the_body(self):
        self.arrivals[0].id_in_body = "e4"
        self.assert_caught("an_event_has_one_id", "['e1', 'e4']")

    def test_an_id_with_two_bodies(self):
        self.arrivals[-1].digest = "body 4"
        self.assert_caught("an_event_has_one_id", "different bodies")

    def test_a_body_that_is_not_the_one_that_was_signed(self):
        data = {"id": "r", "thread_id": "t", "user_id": USER}
        body = json.dumps({"id": "e3", "type": "run.completed", "data": data}).encode()
        key = base64.b64decode(receiver.SECRET.removeprefix("whsec_"))
        signature = base64.b64encode(hmac.digest(key, b"e3.17." + body, "sha256")).decode()
        headers = {"webhook-id": "e3", "webhook-timestamp": "17", "webhook-signature": f"v1,old v1,{signature}"}
        self.arrivals[2:] = [receiver.read(headers, body)[1]]
        self.assert_sound()
        self.arrivals[2:] = [receiver.read(headers, body + b" ")[1]]
        self.assert_caught("deliveries_are_signed", "e3")
