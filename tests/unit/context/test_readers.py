import pytest

from memline import InvalidInputError
from memline.context.references import named_conclusions
from memline.curation.documents import split_passages
from memline.curation.entities import read_entities
from memline.domain.references import Entity

BOTH = [Entity("Kestrel", "Bills, monthly."), Entity("海燕", "负责对账。")]


@pytest.mark.parametrize(
    "text",
    [
        'entity,description\nKestrel,"Bills, monthly."\n海燕,负责对账。\n',
        "sep=;\r\nGlossary;\r\n;\r\n Name ;DESCRIPTION\r\nKestrel;Bills, monthly.\r\n;\r\n海燕;负责对账。",
        "id\tdefinition\tterm\t\r1\tBills, monthly.\tKestrel\t\r2\t负责对账。\t海燕\t\r",
        '名称,描述\nKestrel, "Bills,\nmonthly."\n名称,描述\n海燕,负责对账。',
        "entity|description\nKestrel|\x1b[32mBills,\xa0monthly.\x1b[0m\n海燕|负责对账。",
        '{"entity":"Kestrel","description":"Bills, monthly."}\n\n{"Name":"海燕","description":"负责对账。"}',
        '[{"name":"Kestrel","description":"Bills, monthly."},\n{"name":"海燕","description":"负责对账。"}]',
    ],
)
def test_entities_read_the_same_however_the_file_was_saved(text):
    assert read_entities(text) == BOTH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("Kestrel,Bills\nHeron,Picks", "entity,description"),
        ("entity,description\n", "no entities"),
        ("entity,description\nA,Fine\nKestrel,Bills, monthly", "line 3 has more cells"),
        ('entity,description\nKestrel,"Bills\nHeron,Picks\n', "line 2 is not valid CSV"),
        ("entity,description\nKestrel,", "line 2: the description is empty"),
        ("entity,description\nKestrel," + "x" * 1001, "line 2: a description is limited"),
        ('{"entity": "A", "description": "B"}\n{"entity": "C"}', "line 2: write it like"),
        ('{"entity": "A", "description": ["B"]}', "must be strings"),
        ('{"entity": "A", "descr', "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_read_in_full_names_its_line(text, message):
    with pytest.raises(InvalidInputError, match=message):
        read_entities(text)


def test_markdown_becomes_passages_of_its_words_under_their_headings():
    text = (
        "---\r\ntitle: x\r\n---\r\n# Cost\r\n\r\nKafka is **dear**, says\r\n[the sheet](https://x.example).\r\n\r\n"
        "<!-- draft -->\r\n\r\n| Queue | Price |\r\n|---|---|\r\n| Kafka | 9 |\r\n\r\n"
        "## 结论\r\n\r\n我们建议\r\n用队列。"
    )
    assert [each.as_stored for each in split_passages(text, markdown=True)] == [
        "Cost: Kafka is dear, says the sheet.",
        "Cost: Queue | Price;\nKafka | 9;",
        "结论: 我们建议用队列。",
    ]


@pytest.mark.parametrize("text", ["It rained all day. " * 500, "今天下雨了。" * 500, "雨" * 5000], ids=len)
def test_a_long_paragraph_is_cut_into_short_passages_and_nothing_is_lost(text):
    passages = [each.text for each in split_passages(text, markdown=False)]
    assert max(map(len, passages)) <= 600
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("question", "numbers"),
    [
        ("Expand on Conclusion 3.", {3}),
        ("conclusions 1, 2 and 12", {1, 2, 12}),
        ("conclusion #4?", {4}),
        ("展开讲讲结论三", {3}),
        ("第十二条结论是什么", {12}),
        ("结论２和结论二十", {2, 20}),
        ("这个结论一定对吗", set()),
        ("In conclusion, 3 of them failed", set()),
        ("the conclusion 2024 brought", set()),
    ],
)
def test_a_conclusion_can_be_named_by_its_number(question, numbers):
    assert named_conclusions(question) == numbers
