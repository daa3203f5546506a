"""Both kinds of study, under whatever people and organisers do, in whatever order.

Each answer's `seconds` is the number of the person whose tab sent it.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select, update

from annotator.annotation import tables as annotation
from annotator.core.database import now
from annotator.rating import tables as rating
from annotator.studies.participants import invite, participants_of
from annotator.studies.places import open_link_token, set_places
from annotator.studies.tables import Participant
from tests.factories.annotation import RIGHT, annotation_study, ok
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

BROWSERS = st.integers(0, 1)


@dataclass
class Tab:
    browser: object
    number: int
    #: What the tab was last shown, which may be out of date by the time that it answers.
    shown: dict | None = None


class People(RuleBasedStateMachine):
    """What is the same for both kinds. A subclass makes the study and does the work."""

    tabs = Bundle("tabs")
    titles = count()

    def __init__(self, app, session, owner):
        super().__init__()
        self.session, self.owner = session, owner
        self.browsers = [app.test_client(), app.test_client()]
        self.study = self.make(f"Study {next(self.titles)}")
        set_places(session, self.study, 2)
        session.commit()
        self.link = f"/enrol/{open_link_token(session, self.study)}"
        self.all_tabs, self.acknowledged, self.last = [], set(), None

    def call(self, browser, method, path, **options):
        if method == "POST" and "json" not in options:
            options.setdefault("data", {"form_key": secrets.token_hex(8)})
        self.last = lambda: browser.open(path, method=method, **options)
        return self.repeat_last()

    def repeat_last(self):
        response = self.last()
        assert response.status_code < 500
        return response

    def manage(self, action):
        return self.call(self.owner, "POST", f"/studies/{self.study.id}/{action}")

    def people(self):
        self.session.expire_all()
        return {person.number: person for person in participants_of(self.session, self.study)}

    def arrive(self, browser, path):
        response = self.call(browser, "POST", path)
        if response.status_code != 302:
            return multiple()
        if response.location.startswith("/join/"):
            return self.arrive(browser, response.location)
        tab = Tab(browser, int(response.location.partition("/P")[2].partition("/")[0]))
        self.all_tabs.append(tab)
        self.load(tab)
        return tab

    @initialize(target=tabs)
    def first_comes(self):
        return self.join(0)

    @rule(target=tabs, browser=BROWSERS)
    def join(self, browser):
        [(_person, token)] = invite(self.session, self.study, [None])
        self.session.commit()
        return self.arrive(self.browsers[browser], f"/join/{token}")

    @rule(
        target=tabs, browser=BROWSERS, who=st.sampled_from(["", "?PROLIFIC_PID=a", "?workerId=b"])
    )
    def enrol(self, browser, who):
        return self.arrive(self.browsers[browser], self.link + who)

    @rule(target=tabs, tab=tabs)
    def duplicate(self, tab):
        self.all_tabs.append(Tab(tab.browser, tab.number, tab.shown))
        return self.all_tabs[-1]

    @rule(
        tab=tabs,
        choices=st.lists(st.sampled_from(["one", "other", "skip"]), min_size=1, max_size=3),
    )
    def work(self, tab, choices):
        for choice in choices:
            if tab.shown:
                self.answer(tab, choice)

    @rule(tab=tabs)
    def reload(self, tab):
        self.load(tab)

    @rule()
    def repeat(self):
        self.repeat_last()

    @rule(tab=tabs, action=st.sampled_from(["revoke", "renew", "erase", "withdraw"]))
    def remove(self, tab, action):
        before = self.people()
        if action == "withdraw":
            self.call(tab.browser, "POST", f"/you/{self.study.id}/P{tab.number}/withdraw")
        elif tab.number in before:
            self.manage(f"people/{before[tab.number].id}/{action}")
        assert before.keys() - self.people().keys() <= {tab.number}

    @rule(action=st.sampled_from(["close", "open", "open"]))
    def change_state(self, action):
        self.manage(action)

    @rule()
    def time_passes(self):
        past = now() - timedelta(days=1)
        for column in (Participant.active_at, annotation.Assignment.expires_at):
            self.session.execute(
                update(column.class_).where(column.is_not(None)).values({column: past})
            )
        self.session.commit()

    @invariant()
    def answers_are_their_givers_and_none_is_lost(self):
        stored, people = self.session.execute(self.stored()).all(), self.people()
        assert all(number == seconds for number, seconds, _key in stored)
        kept = {(number, key) for number, key in self.acknowledged if number in people}
        assert kept <= {(number, key) for number, _seconds, key in stored}

    def teardown(self):
        self.manage("open")
        self.finish()
        self.answers_are_their_givers_and_none_is_lost()


class Rating(People):
    def make(self, title):
        design = NO_CONTROLS | {"items": 3, "background": [], "completion_code": "C0DE"}
        return opened_study(self.session, self.run, people=0, title=title, **design)[0]

    def stored(self):
        query = select(Participant.number, rating.Judgment.seconds, rating.Judgment.key)
        query = query.join(rating.Judgment, rating.Judgment.rater_id == Participant.id)
        return query.where(Participant.study_id == self.study.id)

    def send(self, tab, *submissions):
        address = f"/rate/{self.study.id}/P{tab.number}/answers"
        response = self.call(tab.browser, "POST", address, json={"submissions": submissions})
        if response.status_code == 200:
            reply = tab.reply = response.json
            left = [item for item in reply["items"] if item["position"] == reply["done"]]
            tab.shown = next(iter(left or reply["ending"]["skipped"]), None)
            self.acknowledged |= {
                (tab.number, one["key"]) for one in submissions if not reply["stale"]
            }
        return response

    def load(self, tab):
        for method in ("GET", "POST"):
            self.call(tab.browser, method, f"/rate/{self.study.id}/P{tab.number}")
        return self.send(tab)

    def answer(self, tab, choice):
        answers = {"one": {"score": "✓"}, "other": {"score": "×"}, "skip": {}}[choice]
        own = {"key": secrets.token_hex(8), "answers": answers, "seconds": tab.number}
        return self.send(
            tab, own | {"token": tab.shown["token"], "revision": tab.shown["revision"] + 1}
        )

    def finish(self):
        """Whoever is still in gets their code, and so does a newcomer."""
        newcomer = self.join(0)
        for tab in self.all_tabs:
            if (response := self.load(tab)).status_code != 200:
                assert tab is not newcomer
                assert (
                    response.status_code in {403, 410} or "someone else" in response.json["error"]
                )
                continue
            while tab.shown:
                assert self.answer(tab, "one").status_code == 200
            assert tab.reply["ending"]["completion"]["code"] == "C0DE"


class Annotation(People):
    def make(self, title):
        return annotation_study(self.session, self.organiser, title=title)

    def stored(self):
        query = select(Participant.number, annotation.Judgment.seconds, annotation.Judgment.key)
        query = query.select_from(annotation.Judgment).join(annotation.Assignment).join(Participant)
        return query.where(Participant.study_id == self.study.id)

    def queue(self, tab):
        return f"/annotation/{self.study.id}/P{tab.number}/work"

    def turn(self, tab, response):
        token = response.status_code == 200 and response.json["current"]
        tab.shown = tab.browser.get(f"{self.queue(tab)}/{token}").json if token else None

    def load(self, tab):
        self.call(tab.browser, "GET", self.queue(tab))
        self.turn(tab, self.call(tab.browser, "POST", self.queue(tab), json={}))

    def answer(self, tab, choice):
        sent = {
            "key": secrets.token_hex(8),
            "revision": tab.shown["revision"],
            "answer": RIGHT | {"title": ok(1)} if choice == "other" else RIGHT,
            "skipped": choice == "skip",
            "seconds": tab.number,
        }
        response = self.call(
            tab.browser, "POST", f"{self.queue(tab)}/{tab.shown['token']}", json=sent
        )
        if response.status_code == 200:
            self.acknowledged.add((tab.number, sent["key"]))
        self.turn(tab, response)

    @rule()
    def adjudicate(self):
        queue = f"/annotation/{self.study.id}/adjudicate"
        while token := self.call(self.owner, "POST", queue, json={}).json["current"]:
            revision = self.owner.get(f"{queue}/{token}").json["revision"]
            sent = {"key": secrets.token_hex(8), "revision": revision, "answer": RIGHT}
            assert self.call(self.owner, "POST", f"{queue}/{token}", json=sent).status_code == 200

    @rule()
    def reopen_pages(self):
        form = {"field": "title", "every": "on", "form_key": secrets.token_hex(8)}
        self.call(self.owner, "POST", f"/annotation/{self.study.id}/reopen", data=form)

    def finish(self):
        """With nobody new: those who can come do their pages, and the owner decides the rest."""
        self.session.expire_all()
        set_places(self.session, self.study, 0)
        self.session.commit()
        came = set()
        for tab in self.all_tabs * 2:
            self.load(tab)
            came |= {tab.number} if tab.browser.post(self.queue(tab)).status_code == 200 else set()
            while tab.shown:
                self.answer(tab, "one")
        for number, person in self.people().items():
            if number not in came:
                self.manage(f"people/{person.id}/revoke")
        for tab in self.all_tabs:
            self.load(tab)
            while tab.shown:
                self.answer(tab, "one")
        self.call(self.owner, "POST", f"/annotation/{self.study.id}/refer")
        self.adjudicate()
        states = select(annotation.Item.state).filter_by(study_id=self.study.id)
        assert self.session.scalars(states).all() == ["gold"] * 3


@pytest.mark.parametrize("kind", [Rating, Annotation])
def test_nothing_fails_answers_keep_their_givers_and_the_study_can_be_finished(
    app, session, client, organiser, kind
):
    machine = type(kind.__name__, (kind,), {"run": small_map_run(session), "organiser": organiser})
    budget = settings(max_examples=15, stateful_step_count=25)
    run_state_machine_as_test(lambda: machine(app, session, client), settings=budget)
