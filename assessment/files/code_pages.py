"""Whether bytes that are not Unicode are Korean or Western text.

The same bytes are valid in many code pages: Chinese in GBK is valid Korean, and anything is valid
in CP1252. Read so, it comes out as rare syllables, or as accents without a word around them. A
reading therefore counts only if nearly all of its characters are usual ones.
"""

import re
from contextlib import suppress

# The commonest quarter of CP949's 2,350 basic syllables, which make up 97% of Korean text.
_SYLLABLES = (
    "가각간갈감갑값강갖같개객거건걸검것게겠겨격견결경계고곡곤골곳공과곽관광괜교구국군권귀규균그"
    "극근글금급기긴길김깊까께꽃끝끼나난날남납났낮내너널넓넘네녀년념노논놀농높누눈느는늘능니님다"
    "단닫달담답당대더덕던덜데델도독돌동됐되된될됨됩두둘뒤드득든들듯등디딩따때떠떤떻또뜻라락란람"
    "랍랑래랜램략량러런럼럽렇레렉렌려력련령례로록론롤료루룹류률륭르른를름리릭린릴림립링마막만많"
    "말맛망맞매맹머먹먼메며면명몇모목몰몸못무문물므미민밀및바박밖반받발밝방배백버번벌범법베벤벽"
    "변별병보복본볼봄봉부북분불붙브블비빈빛빠빨뿐쁨사삭산살삼상새색생서석선설섭성세셀셔션소속손"
    "송쇼수숙순술숫슈스슬습승시식신실싫심십싶써쓰쓸씨아악안않알암압았앙앞애액야약양어억언얼엄업"
    "없엇었에엔여역연열염엽였영예오옥온올옳옵와완왕외요욕용우욱운울움웃워원월웨웹위유육윤율으은"
    "을음읍응의이익인일읽임입있잉자작잘잠잡장재쟁저적전절점접정제젝져조족존좀좁종좋좌죠주죽준줄"
    "중즈즐증지직진질집징짜짧째쪽차착찬찮찰참창찾채책처척천철첨첫청체쳐초촌총최추축출충취츠측층"
    "치칙친침카칼캐커컨컬컴케코콘콜쿠크큰클큼키타탁탄탈태택터턴테텍텔템토통투트특틀티팀팅파판패"
    "팬퍼페편평포폭폰폴표풀품풍프플피픽필핑하학한할함합항해했행향허험헤혁현협형혜호혹혼홈홍화확"
    "환활황회획효후훈훌휴흐흑흡희흰히힘"
)
# Not ý, þ, ð, š, ž, øí and èí, nor ì and ù inside a word: those are more often Czech or Turkish.
_ACCENT = r"(?:(?![øè][áí])[À-ËÍ-ÏÑ-ØÚ-Üß-ëí-ïñ-øú-üÿŒœ]|[ÌÙìù]\b)"
_WESTERN = (
    f"(?<=[A-Za-z]){_ACCENT}|(?<=[A-Za-z][À-ÿ]){_ACCENT}",
    f"{_ACCENT}(?={_ACCENT}?[A-Za-z])",
    r"\b[àèéåÀÈÉ](?= [A-Za-z\d])|(?<=[A-Za-z] )[àèé]\b",
    r"\B[¡¿£](?=\w)",
    r"(?<=[\dNn.])[ºª]|(?<=m)[²³]",
    "[‘’“”„«»´–—…•·€°±×µ½§©®™\xa0]",
)
_USUAL = {
    "CP949": re.compile(f"[{_SYLLABLES}○●◎△▲×□■☆★※·…‘’“”→℃①-⑩\u3000]"),
    "CP1252": re.compile("|".join(_WESTERN)),
}
# One rare syllable in three is still Korean. Czech shares most of its accents with Spanish.
_SHARES = {"CP949": 0.65, "CP1252": 0.85}
_SAMPLE = 2**18
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def usual_readings(data: bytes) -> dict[str, str]:
    """The text in each of CP949 and CP1252 in which it looks like that code page's languages."""
    readings = {}
    for encoding in _USUAL:
        with suppress(UnicodeError):
            if is_usual(text := data.decode(encoding), encoding):
                readings[encoding] = text
    return readings


def is_usual(text: str, encoding: str) -> bool:
    first = _NOT_ASCII.search(text)
    start = max(first.start() - 1, 0) if first else 0
    sample = text[start : start + _SAMPLE]
    usual, total = len(_USUAL[encoding].findall(sample)), len(_NOT_ASCII.findall(sample))
    return usual >= _SHARES[encoding] * total
