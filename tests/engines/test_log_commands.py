import gzip

import pytest


def column(table, index):
    return [row.split("\t")[index] for row in table.splitlines()[1:]]


def test_the_sample(cluseq, samples, tmp_path):
    labels = samples / "server.labels.tsv"
    cluseq("cluster", samples / "server.log", "--labels", labels, "--min", "ari=1", "--summary", "kinds.tsv")
    templates = column((tmp_path / "kinds.tsv").read_text(), 3)
    assert templates[1] == "Failed password for <*> from <*> port <*>"
    assert templates[-1] == "No space left on device <*>"


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))]
)
def test_a_few_lines_as_users_bring_them(cluseq, tmp_path, save):
    lines = [
        "\x1b[31mERROR\x1b[0m disk full",
        "ERROR disk full",
        "",
        "ERROR boom\n\tat a.B(B.java:3)",
        "10:01:07 sshd[42] from 10.0.0.1",
        "磁盘已满",
        "23:59:00 sshd[7] from 192.168.1.20",
        "ERROR disk full",
    ]
    (tmp_path / "app.log.1").write_bytes(save("\n".join(lines)))
    table = cluseq("cluster", "app.log.1").stdout
    assert column(table, 0) == ["1", "2", "4", "6", "7", "8", "9"]
    assert "".join(column(table, 1)) in ("1132421", "1142321")


def test_a_saved_model_keeps_its_masks_and_marks_new_lines(cluseq):
    usual = "red sold\nblue sold\nLogin by user ann accepted\n"
    cluseq(
        "cluster", "-", "--preset", "log", "--mask", "red|blue|green", "--save-model", "usual", stdin=usual
    )
    today = "green sold\nLogin by user bob accepted\nLogin by user ann refused\n"
    assert column(cluseq("score", "usual", "-", stdin=today).stdout, 1) == ["1", "2", "-"]


def test_a_tree_for_each_label(cluseq, samples):
    log, labels = samples / "server.log", samples / "server.labels.tsv"
    cluseq("build-pst", log, "--labels", labels, "-o", "kinds")
    assert column(cluseq("score", "kinds", log).stdout, 1) == column(labels.read_text(), 1)
