"""One 400 x 200 page, with the words 제목 and a&b, as each format's specification writes it."""

import json

SIZE = (400, 200)
WORDS = [("제목", (0, 20, 80, 60)), ("a&b", (120, 20, 240, 60))]
LINE, LINE_BOX = "제목 a&b", (0, 20, 240, 60)


def corners(box, across=1, down=1):
    left, top, right, bottom = box
    pairs = (left, top), (right, top), (right, bottom), (left, bottom)
    return [[x / across, y / down] for x, y in pairs]


def flat(box, unit=1):
    return [value for corner in corners(box, unit, unit) for value in corner]


def vertices(*arguments):
    return [{"x": x, "y": y} for x, y in corners(*arguments)]


def without_zeros(points):
    return [{axis: value for axis, value in point.items() if value} for point in points]


def with_nulls(points):
    return [{axis: value or None for axis, value in point.items()} for point in points]


def xywh(box, across=1, down=1):
    left, top, right, bottom = box
    return [left / across, top / down, (right - left) / across, (bottom - top) / down]


def each(template, unit=1):
    return "".join(
        template.format(
            text=text.replace("&", "&amp;"),
            box=" ".join(map(str, box)),
            points=" ".join(f"{x:g},{y:g}" for x, y in corners(box)),
            place='HPOS="{}" VPOS="{}" WIDTH="{}" HEIGHT="{}"'.format(*xywh(box, unit, unit)),
        )
        for text, box in WORDS
    )


def hocr(body):
    page = f"<div class='ocr_page' title='bbox 0 0 400 200'>{body}</div>"
    return f"<html><head><title/></head><body>{page}</body></html>"


def alto(strings, unit="pixel", scale=1):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Description>'
        f"<MeasurementUnit>{unit}</MeasurementUnit></Description><Layout>"
        f'<Page WIDTH="{400 * scale}" HEIGHT="{200 * scale}"><PrintSpace><TextBlock>'
        f'<TextLine HPOS="0" VPOS="20" WIDTH="240" HEIGHT="40">{strings}</TextLine>'
        "</TextBlock></PrintSpace></Page></Layout></alto>"
    )


def page_xml(region):
    return (
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        '<Page imageFilename="page.png" imageWidth="400" imageHeight="200">'
        f"<TextRegion>{region}</TextRegion></Page></PcGts>"
    )


def label_studio(*results):
    common = {"original_width": 400, "original_height": 200, "id": "r"}
    annotation = {"completed_by": 3, "result": [common | {"value": value} for value in results]}
    return [{"data": {"ocr": "/data/upload/1/0a1b2c3d-page.png"}, "annotations": [annotation]}]


def doctr_page(geometry):
    words = [{"value": text, "confidence": 0.9, "geometry": geometry(box)} for text, box in WORDS]
    return {
        "page_idx": 0,
        "dimensions": [100, 200],
        "orientation": {"value": None, "confidence": None},
        "blocks": [{"lines": [{"words": words}], "artefacts": []}],
    }


_ENTITY = {"label": "header", "words": [{"text": text, "box": box} for text, box in WORDS]}
_QUAD_KEYS = [f"{axis}{number}" for number in range(1, 5) for axis in "xy"]
_CORD_WORDS = [
    {"text": t, "quad": dict(zip(_QUAD_KEYS, flat(box), strict=True))} for t, box in WORDS
]
_RECEIPT = {"valid_line": [{"category": "menu.nm", "group_id": 3, "words": _CORD_WORDS}]}
_TEXTRACT = [{"BlockType": "PAGE"}, {"BlockType": "LINE", "Text": LINE}] + [
    {
        "BlockType": "WORD",
        "Text": text,
        "Geometry": {
            "BoundingBox": dict(
                zip(("Left", "Top", "Width", "Height"), xywh(box, *SIZE), strict=True)
            )
        },
    }
    for text, box in WORDS
]
_VISION_WORDS = [
    {
        "symbols": [{"text": letter} for letter in text],
        "bounding_box": {"normalized_vertices": without_zeros(vertices(box, *SIZE))},
    }
    for text, box in WORDS
]
_VISION_PAGE = {"width": 96, "height": 48, "blocks": [{"paragraphs": [{"words": _VISION_WORDS}]}]}
_REGION = dict(zip(("x", "y", "width", "height"), xywh(LINE_BOX, 4, 2), strict=True))
_TEXT = "<TextEquiv><Unicode>제목 a&amp;b</Unicode></TextEquiv>"
_LINE_COORDS = '<Coords points="0,20 240,20 240,60 0,60"/>'
_TSV_HEADER = "level page_num block_num par_num line_num word_num left top width height conf text\n"
_TSV = "1 1 0 0 0 0 0 0 400 200 -1 \n5 1 1 1 1 1 0 20 80 40 96.5 제목\n"
_TSV += "5 1 1 1 1 2 120 20 120 40 9 a&b\n"

SAMPLES = {
    "FUNSD": {"form": [_ENTITY]},
    "CORD": _RECEIPT,
    "CORD: metadata": {"file_name": "page.png", "ground_truth": json.dumps(_RECEIPT)},
    "XFUND": {
        "lang": "ko",
        "documents": [
            {"document": [_ENTITY], "img": {"fname": "page.png", "width": 400, "height": 200}}
        ],
    },
    "XFUND: one page": {"document": [_ENTITY], "img": {"fname": "page.png"}},
    "SROIE": f"0,20,240,20,240,60,0,60,{LINE}\n",
    "AI-Hub: administrative": {
        "images": [{"image.file.name": "page.png", "image.width": 400, "image.height": 200}],
        "annotations": [
            {"id": 7, "annotation.text": text, "annotation.bbox": xywh(box)} for text, box in WORDS
        ],
    },
    "AI-Hub: public": {
        "Images": {"identifier": "page", "width": 400, "height": 200},
        "Bbox": [
            {"id": 1, "data": text, "x": [a, a, c, c], "y": [b, d, b, d]}
            for text, (a, b, c, d) in WORDS
        ],
    },
    "CLOVA": {
        "images": [
            {
                "inferResult": "SUCCESS",
                "fields": [
                    {"inferText": text, "boundingPoly": {"vertices": vertices(box)[::-1]}}
                    for text, box in WORDS
                ],
            }
        ]
    },
    "Textract": {"Blocks": _TEXTRACT},
    "Textract: paginated": [{"Blocks": _TEXTRACT[:3], "NextToken": "t"}, {"Blocks": _TEXTRACT[3:]}],
    "Textract: expense": {"DocumentMetadata": {}, "ExpenseDocuments": [{"Blocks": _TEXTRACT}]},
    "Google Vision": {
        "textAnnotations": [
            {"description": text, "boundingPoly": {"vertices": without_zeros(vertices(box))}}
            for text, box in [(LINE, LINE_BOX), *WORDS]
        ]
    },
    "Google Vision: list from .NET": [
        {"description": text, "boundingPoly": {"vertices": with_nulls(vertices(box))}}
        for text, box in [(LINE, LINE_BOX), *WORDS]
    ],
    "Google Vision: words alone": [
        {"description": text, "bounding_poly": {"vertices": vertices(box)}} for text, box in WORDS
    ],
    "Google Vision: file": {
        "responses": [{"responses": [{"full_text_annotation": {"pages": [_VISION_PAGE]}}]}]
    },
    "Azure: inches": {
        "analyzeResult": {
            "pages": [
                {
                    "width": 4,
                    "height": 2,
                    "unit": "inch",
                    "words": [{"content": text, "polygon": flat(box, 100)} for text, box in WORDS],
                }
            ]
        }
    },
    "Azure: client": {
        "pages": [
            {"page_number": 1, "words": [{"content": t, "polygon": vertices(b)} for t, b in WORDS]}
        ]
    },
    "Azure: image analysis": {
        "metadata": {"width": 400, "height": 200},
        "readResult": {
            "blocks": [
                {
                    "lines": [
                        {"words": [{"text": t, "boundingPolygon": vertices(b)} for t, b in WORDS]}
                    ]
                }
            ]
        },
    },
    "Azure: Vision Studio": [
        {"lines": [line | {"words": [line]}]}
        for line in ({"text": t, "boundingPolygon": vertices(b)} for t, b in WORDS)
    ],
    "PaddleOCR": "images\\page.png\t"
    + json.dumps([{"transcription": text, "points": corners(LINE_BOX)} for text in (LINE, "###")]),
    "PaddleOCR: result": {
        "input_path": "page.png",
        "rec_texts": [LINE],
        "rec_polys": [corners(LINE_BOX)],
    },
    "Label Studio": label_studio(
        _REGION, _REGION | {"labels": ["title"]}, _REGION | {"text": [LINE]}
    ),
    "Label Studio: polygon": label_studio({"points": corners(LINE_BOX, 4, 2), "text": [LINE]}),
    "Label Studio: rotated": label_studio(
        {"x": 60, "y": 10, "width": 10, "height": 120, "rotation": 90, "text": [LINE]}
    ),
    "Tesseract TSV": (_TSV_HEADER + _TSV).replace(" ", "\t"),
    "Tesseract TSV: pandas": "".join(
        f"{index},{line}\n".replace(" ", ",")
        for index, line in zip(["", 0, 1, 2], (_TSV_HEADER + _TSV).splitlines(), strict=True)
    ),
    "Azure: OCR": {
        "regions": [
            {
                "lines": [
                    {
                        "words": [
                            {"text": t, "boundingBox": ",".join(map(str, xywh(b)))}
                            for t, b in WORDS
                        ]
                    }
                ]
            }
        ]
    },
    "Tesseract TSV: no header": _TSV.replace(" ", "\t"),
    "Tesseract TSV: no header, floats": _TSV.replace(" 1 ", " 1.0 ").replace(" ", ","),
    "hOCR": hocr(
        each("<span class='ocrx_word' title='x_wconf 9; bbox {box}'><em>{text}</em></span>")
    ),
    "hOCR: lines": hocr(
        "<span class='ocr_line' title='bbox 0 20 240 60'>제목&nbsp;a&amp;b</span><br>"
    ),
    "hOCR: alternatives": hocr(
        each(
            "<span class='ocrx_word' title='bbox {box}'><span class='alternatives'>"
            "<ins>{text}</ins><del>x</del></span></span>"
        )
    ),
    "ALTO": alto(each('<String CONTENT="{text}" {place}/><SP/>')),
    "ALTO: tenths of a millimetre": alto(
        each('<String CONTENT="{text}" {place}/>', 0.5), "mm10", 2
    ),
    "ALTO: polygons": alto(
        each('<String CONTENT="{text}"><Shape><Polygon POINTS="{points}"/></Shape></String>')
    ),
    "ALTO: lines": alto(each('<String CONTENT="{text}"/>')),
    "PAGE": page_xml(
        "<TextLine>"
        + each(
            '<Word><Coords points="{points}"/><TextEquiv index="2"><Unicode>x</Unicode></TextEquiv>'
            '<TextEquiv index="1"><Unicode>{text}</Unicode></TextEquiv></Word>'
        )
        + f"{_TEXT}</TextLine>{_TEXT}"
    ),
    "PAGE: 2010": page_xml(
        f'<TextLine><Coords><Point x="0" y="20"/><Point x="240" y="60"/></Coords>{_TEXT}</TextLine>'
    ),
    "PAGE: regions": page_xml(_LINE_COORDS + _TEXT),
    "PAGE: region over empty lines": page_xml(f"{_LINE_COORDS}<TextLine/>{_TEXT}"),
    "PAGE: nested regions": page_xml(
        f"{_LINE_COORDS}<TextRegion>{_LINE_COORDS}{_TEXT}</TextRegion>{_TEXT}"
    ),
    "hOCR: part of the image": hocr(
        "<span class='ocrx_word' title='bbox 0 0 1 1'/>"
        + each("<span class='ocrx_word' title='bbox {box}'>{text}</span>")
    ).replace("bbox 0 0 400 200", "bbox 0 10 300 150"),
    "PaddleOCR: version 2": [[[corners(LINE_BOX), [LINE, 0.9]]]],
    "PaddleOCR: before 2.6": [[corners(LINE_BOX), [LINE, 0.9]]],
    "Label Studio: JSON-MIN": [
        {
            "ocr": "/data/upload/1/0a1b2c3d-page.png",
            "bbox": [_REGION | {"original_width": 400, "original_height": 200}],
            "label": [_REGION | {"labels": ["title"]}],
            "transcription": LINE,
        }
    ],
    "Azure: Form Recognizer client": [
        {
            "page_number": 1,
            "unit": "pixel",
            "lines": [{"words": [{"text": t, "bounding_box": vertices(b)} for t, b in WORDS]}],
        }
    ],
    "Azure: Read client": {
        "status": "succeeded",
        "analyze_result": {
            "read_results": [
                {"lines": [{"words": [{"text": t, "bounding_box": flat(b)} for t, b in WORDS]}]}
            ]
        },
    },
    "Google Vision: annotation alone": {"text": LINE, "pages": [_VISION_PAGE | {"property": {}}]},
    "EasyOCR": [[corners(box), text, 0.9] for text, box in WORDS],
    "EasyOCR: paragraphs": [[corners(LINE_BOX), LINE]],
    "EasyOCR: pages": [[[corners(LINE_BOX), LINE, 0.9]]],
    "EasyOCR: dict": [{"boxes": corners(b), "text": t, "confident": 0.9} for t, b in WORDS],
    "EasyOCR: json": [json.dumps({"boxes": corners(LINE_BOX), "text": LINE})],
    "docTR": {"pages": [doctr_page(lambda box: corners(box, *SIZE)[::2])]},
    "docTR: one page of polygons": doctr_page(lambda box: corners(box, *SIZE)),
    "Blindmark JSONL": {
        "format": "blindmark/1",
        "doc_id": "page",
        "width": 400,
        "height": 200,
        "words": _ENTITY["words"],
        "fields": {},
    },
}
