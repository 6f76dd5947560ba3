"""`compare`: sentences that are copied, reworded or translated, and the report."""

import csv
import random
import textwrap
from html.parser import HTMLParser

import pytest
from conftest import SAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_siamesebert import InputError, SiameseBert

NOTICE = [
    "أعلنت البلدية إغلاق الجسر القديم أمام السيارات ابتداء من يوم الأحد.",
    "وتستغرق أعمال الصيانة 14 يوما إذا بقي الطقس معتدلا.",
    "ويسمح للمشاة بعبور الجسر طوال فترة الأعمال.",
    "وستنقل حافلات مجانية السكان إلى الضفة الأخرى كل صباح.",
    "ويمكن تقديم الشكاوى عبر الموقع الإلكتروني للبلدية.",
]
COOKING = [
    "يغسل الأرز جيدا ثم ينقع في ماء دافئ.",
    "يقطع البصل شرائح رفيعة ويحمر في الزيت حتى يصير ذهبيا.",
    "تضاف البهارات والملح ويترك القدر على نار هادئة.",
]
FOOTBALL = [
    "فاز الفريق بكأس الدوري بعد مباراة صعبة.",
    "سجل المهاجم هدف الفوز برأسه.",
    "احتفل الجمهور في الشوارع.",
]


def found(comparison):
    return [(match.a, match.b) for match in comparison.matches]


def test_a_copied_passage_is_found_inside_unrelated_text(real):
    a, b = " ".join([*COOKING, *NOTICE[:2]]), "\n".join([FOOTBALL[0], *NOTICE[1::-1], *FOOTBALL[1:]])
    comparison = real.compare(a, b)
    assert found(comparison) == [(sentence, sentence) for sentence in NOTICE[:2]]
    assert {match.kind for match in comparison.matches} == {"copied"}
    assert [a[slice(*span)] for span in comparison.unmatched_a] == COOKING
    assert comparison.coverage_b == pytest.approx(len("".join(NOTICE[:2])) / len(b.replace("\n", "")))
    assert real.compare(" ".join(COOKING), " ".join(FOOTBALL)).matches == []


def test_a_translation_s_faults_are_named(real):
    english = (
        "The municipality announced the closure of the old bridge to cars starting on Sunday. "
        "The maintenance works will take 40 days if the weather stays mild. "
        "Pedestrians are not allowed to cross the bridge throughout the works. "
        "Complaints can be submitted through the municipality's website."
    )
    comparison = real.compare(" ".join(NOTICE), english)
    assert [[d.kind for d in match.differences] for match in comparison.matches] == [
        [],
        ["quantity"],
        ["negation"],
        [],
    ]
    assert {match.kind for match in comparison.matches} == {"translated"}
    assert [english[mark.start : mark.end] for mark in comparison.marks_b] == ["40 days", "not allowed"]
    assert comparison.coverage_b == 1
    assert f"only in A: {NOTICE[3]}" in str(comparison)


@pytest.mark.parametrize("order", [1, -1])
def test_one_sentence_is_found_as_two(real, order):
    whole = "أغلقت البلدية الجسر القديم أمام السيارات وستنقل حافلات مجانية السكان إلى الضفة الأخرى."
    halves = "تم إغلاق الجسر القديم في وجه السيارات. وسوف تنقل الأهالي حافلات بالمجان إلى الضفة الثانية."
    documents = f"{COOKING[0]} {whole} {COOKING[1]}", f"{FOOTBALL[0]} {halves} {FOOTBALL[1]}"
    assert found(real.compare(*documents[::order])) == [(whole, halves)[::order]]


@pytest.mark.parametrize(
    "typed",
    [
        lambda text: textwrap.fill(text, 45),
        lambda text: textwrap.fill(text, 72).replace("\n", "\r\n"),
        lambda text: text.replace(". ", "."),
        lambda text: text.replace(". ", "\n"),
        lambda text: text.replace(". ", "ُ.  \u200f"),
    ],
)
def test_the_way_a_document_was_typed_does_not_move_its_sentences(real, typed):
    sentences = [*NOTICE, *FOOTBALL, *COOKING]
    comparison = real.compare(" ".join(sentences), typed(" ".join(sentences)))
    assert [match.a for match in comparison.matches] == sentences
    assert min(match.score for match in comparison.matches) > 4.8


RULES = [
    ("تفتح المكتبة أبوابها في الصباح الباكر كل يوم", "The library opens its doors early every morning"),
    ("لا يسمح بإدخال الطعام إلى قاعة القراءة أبدا", "Food is never allowed inside the reading room"),
    ("يستطيع كل عضو استعارة الكتب والمجلات مجانا", "Each member can borrow books and magazines for free"),
    ("تقام ورشة رسم للأطفال في الحديقة الخلفية", "A drawing workshop for children is held in the garden"),
]


@pytest.mark.parametrize("mark", ["", "- ", "{}. ", "({}) "])
def test_an_item_that_a_list_lost_is_named_and_its_numbering_is_no_difference(real, mark):
    def listed(items):
        return "\n".join(mark.format(number) + item for number, item in enumerate(items, 1))

    comparison = real.compare(listed(a for a, _ in RULES), listed(b for _, b in [RULES[0], *RULES[2:]]))
    assert [comparison.quote(*missing) for missing in comparison.missing()] == [RULES[1][0]]
    assert not any(match.differences for match in comparison.matches)
    assert "only in the first text" in comparison.to_html()


def test_a_dropped_short_sentence_or_long_clause_is_named(real):
    first, second, third = (a for a, _ in RULES[:3])
    english = f"{RULES[0][1]}. {RULES[2][1]}."
    for arabic, lost in (
        (f"{first}. التدخين ممنوع. {third}.", "التدخين ممنوع."),
        (f"{first}، و{second}، و{third} دائما.", f"و{second}،"),
    ):
        comparison = real.compare(arabic, english)
        assert [comparison.quote(*missing) for missing in comparison.missing()] == [lost]


def test_a_repeated_sentence_matches_each_time(real):
    comparison = real.compare(NOTICE[0], " ".join([NOTICE[0], COOKING[0], NOTICE[0]]))
    assert found(comparison) == [(NOTICE[0], NOTICE[0])] * 2


@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_documents_are_not_bound_by_the_token_limit(tiny_folders, name):
    model, lines = SiameseBert(tiny_folders[name]), [row[0] for row in SAMPLE] * 3
    a, b = "\n".join(lines), "\n".join(random.Random(0).sample(lines, len(lines)))
    assert len(model.tokenizer.tokenize(a)) > model.config.max_tokens
    comparison = model.compare(a, b, threshold=1.1)
    assert comparison.coverage_a == 1 if name != "paper" else comparison.matches


PIECES = st.sampled_from(
    [*NOTICE, "\n", "\r\n\r\n", " ", "<b>", "&", "لا", "5", ".", "؟", "😀", "\u202e", "ـ", "x" * 300]
)
DOCUMENTS = st.lists(PIECES, max_size=12).map("".join).map("نص {}".format)


class Page(HTMLParser):
    """The tags of a page, and the text of its two documents."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.documents, self._open = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        names = (dict(attributes).get("class") or "").split()
        self.documents += [""] * ("document" in names)
        self._open += [names] * (tag != "meta")

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        if ["document", "text"] in self._open and ["number"] not in self._open:
            self.documents[-1] += data


@settings(max_examples=60)
@given(DOCUMENTS, DOCUMENTS)
def test_spans_quote_the_documents_and_the_page_keeps_them_whole(tiny, a, b):
    comparison = tiny.compare(a, b)
    assert found(comparison) == [(a[slice(*m.span_a)], b[slice(*m.span_b)]) for m in comparison.matches]
    covered = {
        i for span in [*comparison.unmatched_a, *(m.span_a for m in comparison.matches)] for i in range(*span)
    }
    assert covered >= {i for i, character in enumerate(a) if character.isalpha() and character != "ـ"}
    page = Page(comparison.to_html("<i>.txt", "b"))
    assert page.documents == [a, b]
    assert page.tags.isdisjoint({"i", "script", "img", "link"})
    assert tiny.compare(a, a).coverage_a == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "second document must be text"),
        (" \n***", "second document has no words"),
        ("نص " * 700_000, "over 2,000,000 characters"),
        ("نص\n" * 20_001, "over 20,000 sentences"),
    ],
    ids=["none", "empty", "characters", "sentences"],
)
def test_a_faulty_document_is_refused_before_any_is_encoded(model, monkeypatch, text, message):
    monkeypatch.setattr(model.scorer, "encode", None)
    with pytest.raises(InputError, match=message):
        model.compare(NOTICE[0], text)


@pytest.fixture
def files(tmp_path, monkeypatch, tiny_folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(NOTICE), encoding="utf-8")
    return lambda cli, *flags: cli("compare", "a.txt", *flags, "--model", tiny_folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1256"])
def test_the_command_reads_files_as_people_save_them(cli, files, tmp_path, encoding):
    (tmp_path / "b.txt").write_bytes("\r\n".join(NOTICE).encode(encoding))
    assert files(cli, "b.txt").out == files(cli, "a.txt").out
    assert files(cli, "b.txt").out.startswith("Matched: 100% of A and 100% of B. Matches: 5,")


def test_each_file_may_have_its_own_encoding(cli, files, tmp_path):
    (tmp_path / "b.txt").write_bytes("\n".join(NOTICE).encode("iso-8859-6"))
    assert files(cli, "b.txt", "--encoding", "utf-8,iso-8859-6").out == files(cli, "a.txt").out
    assert "give both" in files(cli, "b.txt", "--encoding", "iso-8859-6").err


def test_the_command_writes_a_page_or_a_table(cli, files, tmp_path):
    assert files(cli, "a.txt", "--output", "report.html").status == 0
    assert Page((tmp_path / "report.html").read_text("utf-8")).documents == ["\n".join(NOTICE)] * 2
    assert files(cli, "a.txt", "--output", "matches.csv").status == 0
    with (tmp_path / "matches.csv").open(encoding="utf-8-sig") as file:
        assert [row["b"] for row in csv.DictReader(file)] == NOTICE
    assert "is the input" in files(cli, "a.txt", "--output", "a.txt").err


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("b.docx", b"PK", "save it as a .txt"),
        ("b.txt", b"", "has no words"),
        ("b.txt", b"????? ???? ??????", "damaged when the file was saved"),
        ("b.txt", NOTICE[0].encode().decode("cp1256").encode(), "damaged when the file was saved"),
    ],
    ids=["word", "empty", "question marks", "mojibake"],
)
def test_the_command_names_what_is_wrong_with_a_file(cli, files, tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    assert message in files(cli, name).err
