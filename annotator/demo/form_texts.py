"""What the demo's dispatch forms say. The places are invented, and no person is named."""

from random import Random
from typing import NamedTuple

_PLACES = ("가람시", "누리군", "한별시", "새솔군", "다온구", "미르시", "해솔구", "라온군")
_HEADS = {"시": "시장", "군": "군수", "구": "구청장"}
_TOWNS = ("은하동", "솔빛동", "별내리", "달맞이동", "샘골리", "노을동")
_FIRMS = (
    "(주)푸른들산업",
    "새벽별건설(주)",
    "온누리상회",
    "(주)한울타리",
    "물빛식품",
    "솔바람운수(주)",
)
_MATTERS = (
    ("건축", "건축", "건축법"),
    ("건설", "도로 점용", "도로법"),
    ("농정", "농지 전용", "농지법"),
    ("위생", "식품접객업 영업", "식품위생법"),
    ("환경", "배출시설 설치", "대기환경보전법"),
    ("산림", "산림 형질변경", "산림법"),
    ("도시", "옥외광고물 표시", "옥외광고물법"),
    ("교통", "자동차 운송사업", "운수사업법"),
)
_ACTIONS = (
    "허가 통보",
    "허가 신청에 따른 협의",
    "변경 허가 알림",
    "허가 신청서 보완 요청",
    "허가 기간 연장 통보",
    "준공 검사 결과 회신",
    "허가 취소 예고",
)
_CLOSINGS = (
    "허가 조건을 지켜 사업을 시행하시고 공사가 끝나면 준공 검사를 신청하시기 바랍니다.",
    "면허세와 수수료를 납부한 뒤 민원실에서 허가증을 받아 가시기 바랍니다.",
    "관련 부서에서는 관계 법령에 저촉되는지 검토하여 기한 안에 회신하여 주시기 바랍니다.",
    "이 처분에 이의가 있으면 통지를 받은 날부터 60일 안에 심판을 청구할 수 있습니다.",
)
_ENCLOSURES = ("허가증 1부.", "허가 조건 1부.", "위치도 및 현황 사진 각 1부.", "검토 의견서 1부.")


class Letter(NamedTuple):
    office: str
    head: str
    address: str
    department: str
    number: str
    date: str
    recipient: str
    other_recipient: str
    title: str
    paragraphs: list[str]
    enclosure: str


def compose(random: Random) -> Letter:
    office, town, firm = (random.choice(names) for names in (_PLACES, _TOWNS, _FIRMS))
    department, matter, law = random.choice(_MATTERS)
    year = random.randint(1994, 2002)
    lot = f"{town} {random.randint(12, 899)}-{random.randint(1, 30)}번지"

    def date() -> str:
        return f"{year}. {random.randint(1, 12)}. {random.randint(1, 28)}."

    def number() -> str:
        return f"{department} {random.randint(52100, 67999)}-{random.randint(7, 2400)}"

    offices = [f"{name[:-1]}{_HEADS[name[-1]]}" for name in _PLACES if name != office]
    recipients = [
        f"{firm} 대표",
        f"{lot} {firm}",
        "내부결재",
        "수신처 참조",
        random.choice(offices),
    ]
    # The text quotes another number, date and office, which a model can mistake for the fields.
    paragraphs = [
        f"{number()} ({date()}) 호와 관련입니다.",
        f"{office} {lot}가 소재지인 {matter} 신청에 대하여 {law} 제{random.randint(3, 48)}조의 "
        f"규정에 따라 다음과 같이 처리하였음을 알려 드립니다.",
        random.choice(_CLOSINGS),
        f"처리 기한은 {date()} 까지이며 결과는 {random.choice(offices)} 에게도 통보합니다.",
    ]
    return Letter(
        office=office,
        head=office[:-1] + _HEADS[office[-1]],
        address=f"우 000-000 {office} {town} 1번지 / 전화 000-0000 / {department}과",
        department=f"{department}과",
        number=number(),
        date=date(),
        recipient=random.choice(recipients),
        other_recipient=random.choice([f"{firm} 대표", f"{town[:-1]}동장", "세무과장, 지적과장"]),
        title=f"{matter} {random.choice(_ACTIONS)}" + random.choice(["", "", f" ({town})"]),
        paragraphs=paragraphs[: random.randint(3, 4)],
        enclosure=random.choice(_ENCLOSURES),
    )
