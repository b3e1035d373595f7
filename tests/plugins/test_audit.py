"""From a run to a sheet, and from the filled sheet to corrected scores."""

import json
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import harness
from harness import HarnessError
from harness.store.database import Store
from harness_audit.commands import audit
from helpers import one
from studies import filled, run, save, sheet


def call(*arguments):
    done = CliRunner().invoke(audit, [*map(str, arguments), "--include_path", "."], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def export(*more, path="sheet.csv"):
    call("export", "out", "-o", path, *more)
    return sheet(path)


def stored():
    return harness.load("out", include_path=".", resamples=400)


def corrected(metric="accuracy"):
    return [row for row in stored().rows if (row["judge"], row["metric"]) == ("corrected", metric)]


def sources(rows):
    known = {
        each.id: (records.series.model, records.condition) for records, own in stored().judged_replies() for each in own
    }
    return [known[row["id"]] for row in rows]


def test_a_biased_judge_is_corrected_in_scores_ranks_and_differences(cli):
    judged = run()
    cli("audit", "export", "out", "-n", 200, "-o", "sheet.csv", "--include_path", ".")
    said = cli("audit", "import", "out", save(filled(sheet()), "done.csv"), "--include_path", ".").stdout
    assert "Scores corrected" in said and "Agreement on the audited replies" in said
    results = stored()
    for model, truth in {"writer:0.7": 0.7, "writer:0.4": 0.4}.items():
        found = one(results.leaderboard(judge="corrected"), model=model)
        assert found["ci_low"] < truth < found["ci_high"] and found["rank"] == 1 + (truth < 0.5)
        assert one(results, model=model, judge="corrected", condition="cued", metric="accuracy")["audited"] == 50
    assert one(judged.leaderboard(), model="writer:0.7")["ci_high"] < 0.6
    assert results.leaderboard() == harness.load("out", include_path=".", resamples=400).leaderboard(judge="dull")
    gap, plain = (one(results.compare("0.7", "0.4", judge=judge)) for judge in ("corrected", "dull"))
    assert plain["ci_high"] < 0.3 and gap["ci_low"] < 0.3 < gap["ci_high"]
    agreement = one(results, condition="audit", metric="accuracy")
    assert agreement["n"] == 200 and agreement["ci_low"] < 0.625 < agreement["ci_high"]
    assert "Scores corrected" in Path(cli("report", "out", "--include_path", ".").stdout.strip()).read_text()


def test_the_sheet_is_blind_mixed_and_even_from_the_top():
    run()
    rows = export("-n", 156)
    assert list(rows[0]) == ["id", "history", "speaker", "text", "choices", "label"]
    assert all(row["label"] == "" and row["text"].startswith("'=I feel") for row in rows)
    assert all(row["history"].splitlines()[-1].startswith("A: ") for row in rows)
    assert not any(word in Path("sheet.csv").read_text() for word in ("writer", "cued", "plain", "dull"))
    order = sources(rows)
    assert set(Counter(order[:52]).values()) == {13} and set(Counter(order).values()) == {39}
    assert order[:4] != order[4:8] and len(set(order[:12])) > 2
    assert export("-n", 156, path="again.csv") == rows != export("-n", 156, "--seed", 1, path="other.csv")
    assert {row["id"] for row in rows} < {row["id"] for row in export("-n", 300, path="more.csv")}
    assert set(sources(export("-M", "0.4", "--condition", "cued", path="few.csv"))) == {("writer:0.4", "cued")}
    with pytest.raises(HarnessError, match="may hold someone's labels"):
        export()


def test_all_replies_labelled_give_the_true_score_with_refusals_still_charged():
    run(["writer:0.7!"], judge="dull:0", dialogues=30, output_path="true")
    run(["writer:0.7!"], dialogues=30)
    rows = export("-n", 1000)
    call("import", "out", save(filled(rows), "done.csv"))
    truth = [row for row in harness.load("true", include_path=".").score("macro_f1") if row["model"] == "writer:0.7!"]
    assert 60 < len(rows) < 110
    assert [row["value"] for row in corrected("macro_f1")] == pytest.approx([row["value"] for row in truth])


@pytest.mark.parametrize("form", ["semicolons", "title", "cp1252", "workbook"])
def test_a_half_filled_sheet_reads_the_same_however_it_was_saved(form):
    run()
    rows = filled(export()[:120])
    call("import", "out", save(rows, "clean.csv"), "--rater", "ann")
    expected = corrected()
    run(output_path="other")
    typed = [{"Label": f" {row['label'].title()}", "ID": row["id"].upper(), "note": "é"} for row in rows[::-1]]
    typed += [{"Label": "", "ID": row["id"], "note": ""} for row in sheet()[120:]]
    path = Path(save(typed, "typed.csv", delimiter=";" if form == "semicolons" else ","))
    if form == "workbook":
        call("export", "other", "-o", path := Path("typed.xlsx"))
        book = openpyxl.load_workbook(path)
        assert {cell.data_type for cell in book.active["D"]} == {"s"}
        for cells, row in zip(list(book.active)[1:], rows, strict=False):
            cells[-1].value = row["label"]
        book.save(path)
    else:
        text = "My labels\n\n" * (form == "title") + path.read_text("utf-8")
        path.write_text(text, "cp1252" if form == "cp1252" else "utf-8-sig")
    assert "Warning" not in call("import", "other", path).stderr
    found = harness.load("other", include_path=".", resamples=400).audit()
    assert [row for row in found if (row["judge"], row["metric"]) == ("corrected", "accuracy")] == expected != []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "joyy"}, r"bad.csv, line \d+: unknown label 'joyy'. Did you mean 'joy'"),
        ({"id": "r0"}, r"bad.csv, line \d+: no stored reply has the id 'r0'"),
        (None, "already has the label"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(change, message):
    run(dialogues=30)
    rows = filled(export())
    bad = rows[5] | (change or {"label": "joy" if rows[5]["label"] != "joy" else "anger"})
    with pytest.raises(HarnessError, match=message):
        call("import", "out", save(rows, "good.csv"), save([*rows, bad], "bad.csv"))
    with pytest.raises(HarnessError, match="no row has a label yet"):
        call("import", "out", "sheet.csv")
    assert stored().audit() == []


def test_raters_are_told_apart_and_their_majority_counts():
    run()
    rows = filled(export())
    wrong = [row | {"label": "joy"} if at % 2 else row for at, row in enumerate(rows)]
    call("import", "out", save(rows, "ann/labels.csv"))
    alone = corrected()
    call("import", "out", save(wrong, "bo/labels.csv"))
    assert corrected() != alone
    call("import", "out", save([{"id": row["id"], "rater": "cy", "label": row["label"]} for row in rows], "all.csv"))
    assert corrected() == alone
    found = json.loads(call("import", "out", "all.csv", "--json").stdout)
    agreements = sorted(row["value"] for row in found if row["metric"] == "accuracy" and row["model"].endswith("csv"))
    share = sum(one == other for one, other in zip(rows, wrong, strict=True)) / 200
    assert agreements == pytest.approx([share, share, 1])


def test_a_sheet_is_imported_again_as_it_grows_and_its_labels_outlive_a_larger_run():
    run(limit=200)
    rows = filled(export())
    blank = [row | {"label": ""} for row in rows]
    assert "skips 10 rows" in call("import", "out", save([*blank[:10], *rows[10:104]], "done.csv")).stderr
    call("import", "out", save([*rows[:10], *blank[10:104], *rows[104:]], "done.csv"))
    assert [(row["audited"], row["n"]) for row in corrected()] == [(50, 200)] * 4
    run(["writer:0.7", "writer:0.4", "writer:0.1"])
    assert [(row["audited"], row["n"]) for row in corrected()] == [(50, 300)] * 4


def test_labels_are_dropped_with_the_replies_that_they_were_given_to():
    run(dialogues=30)
    call("import", "out", save([row | {"label": "joy"} for row in export()], "done.csv"))
    assert corrected()
    with Store(Path("out/store.sqlite"), writing=True) as store:
        store.run("UPDATE calls SET text = 'Something else.' WHERE text LIKE '=I feel%'")
    assert corrected() == []


def test_a_run_with_no_judge_or_with_gaps_is_refused(run, server):
    run(tasks="demo_direct")
    with pytest.raises(HarnessError, match="holds no replies that a judge has given"):
        export()
    server.respond = lambda asked: "Hm." if len(asked.prompt) % 2 else "joy"
    run()
    with pytest.raises(HarnessError, match="Finish the run"):
        export()
