import re

from sqlalchemy import select

from annotator.rating.tables import Assignment
from tests.factories.rating import FEW, ClientRater, opened_study, small_map_run


def test_no_route_tells_a_rater_or_a_stranger_a_planted_name(session, app, organiser, join):
    run = small_map_run(session, "zqrun", methods=("zqmethod",), layers=("zqlayer",))
    _study, tokens = opened_study(session, run, title="zqtitle", **FEW)
    rater, other = (ClientRater(join(token)) for token in tokens[:2])
    other.finish(lambda item: {"score": "✓✓"}, seconds=918.273)
    foreign = [item["token"] for item in other.items.values()]

    def fill(place):
        choices = re.match(r"any\(\W*(\w+)", place[1])
        return choices[1] if choices else foreign[0] if "token" in place[1] else "1"

    rules = [rule for rule in app.url_map.iter_rules() if "withdraw" not in rule.rule]
    assert sum(rule.endpoint.startswith("rating.") for rule in rules) > 10
    for visitor in (rater.client, app.test_client()):
        for rule in rules:
            path = re.sub(r"<(.*?)>", fill, rule.rule)
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                with visitor.open(path, method=method, json={}) as response:
                    told = re.findall(r"zq[a-z]{3,}|918\.273|image/", f"{response.headers}")
                    told += re.findall(rb"zq(?:run|method|layer|title)|918\.273", response.data)
                    assert not told, (method, path)
                    assert not any(token.encode() in response.data for token in foreign[1:])


def test_tokens_differ_between_raters_and_between_an_item_and_its_repeat(session, join):
    _study, links = opened_study(session, small_map_run(session), **FEW)
    for link in links:
        ClientRater(join(link))
    items, tokens = zip(*session.execute(select(Assignment.item_id, Assignment.token)), strict=True)
    assert len(set(items)) == 9
    assert len(set(tokens)) == len(tokens) == 33
    assert {len(token) for token in tokens} == {24}
