import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.api.naming import Namer
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.reading.descriptions import product_of


def names_of(*families):
    headers = [f"id{at} {product}" for family in families for at, product in enumerate(family)]
    labels = np.repeat(np.arange(len(families)), list(map(len, families)))
    return Namer(headers).names(Clustering.from_labels(labels, np.zeros(len(labels))))


@pytest.mark.parametrize(
    "header",
    [
        "PROKKA_00012 DNA gyrase",
        "sp|P1|GYR_ECOLI DNA gyrase OS=Escherichia coli (strain K12) OX=83333 GN=gyrA PE=1 SV=2",
        "tr|Q1|Q1_9BACT DNA gyrase (Fragment) OS=uncultured bacterium OX=77133",
        "UniRef90_P1 DNA gyrase n=12 Tax=Escherichia coli TaxID=562 RepID=GYR_ECOLI",
        "WP_1.1 MULTISPECIES: DNA gyrase [Enterobacteriaceae]",
        "WP_1.1 DNA gyrase, partial [[Clostridium] scindens]",
        "MBA1.1 MAG: DNA gyrase [uncultured bacterium]",
        "XP_1.1 PREDICTED: LOW QUALITY PROTEIN: DNA gyrase isoform X2 [Mus musculus]",
        "WP_1.1 DNA gyrase [Escherichia coli]\x01EFA1.1 topoisomerase [Shigella]",
        "lcl|NC_1_prot_1 [gene=gyrA] [protein=DNA gyrase] [protein_id=NP_1.1] [location=1..90] [gbkey=CDS]",
        "P1 RecName: Full=DNA gyrase {ECO:0000255}; EC=5.6.2.2; AltName: Full=Topoisomerase II;",
        "ENSP1.1 pep chromosome:GRCh38:1:1:90:1 description:DNA gyrase [Source:HGNC Symbol;Acc:HGNC:1]",
        "1abc_A mol:protein length:420  DNA gyrase",
        "AT1G1.1 | Symbols: GYRA | DNA gyrase | chr1:1-90 FORWARD LENGTH=30",
        "g1 | organism=Plasmodium | product=DNA gyrase | length=30",
    ],
)
def test_the_product_is_found_in_the_headers_of_databases(header):
    assert product_of(header) == "DNA gyrase"


@pytest.mark.parametrize(
    "header",
    [
        "p1",
        "c_1 # 2 # 100 # 1 # ID=1_1;partial=10;start_type=Edge",
        "k141_1 flag=1 multi=2.0000 len=300",
        "M1:2:FC:1:1:1:1 1:N:0:ATCACG",
        "ENSP1.1 pep chromosome:GRCh38:1:1:90:1 gene:ENSG1",
        "read 17",
    ],
)
def test_fields_alone_are_no_product(header):
    assert product_of(header) == ""


@pytest.mark.parametrize(
    "product",
    ["3-oxoacyl-[acyl-carrier-protein] reductase", "Superoxide dismutase [Cu-Zn]", "L-lactate:H+ symporter"],
)
def test_brackets_and_colons_of_a_product_stay(product):
    assert product_of(f"a {product} [Bacillus subtilis]") == product_of(f"a {product} OS=Bacillus") == product


@pytest.mark.parametrize(
    ("products", "name"),
    [
        (["DUF285 family protein"] * 11, "DUF285 family protein"),
        (["Hemoglobin subunit alpha"] * 5 + ["Hemoglobin subunit beta"] * 4, "Hemoglobin subunit"),
        (["IS3 family transposase", "IS5 family transposase", "IS30 family transposase"], "transposase"),
        (["IS3 family transposase", "IS3 like element transposase"], "transposase"),
        (
            [f"{acid}--tRNA ligase" for acid in ("Lysine", "Serine")] * 2 + ["Lysyl-tRNA synthetase"],
            "tRNA ligase",
        ),
        (["sugar ABC transporter permease", "iron ABC transporter permease"], "ABC transporter permease"),
        (["GTP-binding subunit", "ATP-binding subunit", "RNA-binding subunit", "DNA-binding subunit"], ""),
        (["ribonuclease J"] * 3 + ["ribonuclease"], "ribonuclease J"),
        (["hypothetical protein"] * 3 + ["lipoprotein"], "lipoprotein"),
        ([f"Uncharacterized protein Y{at}" for at in range(4)] + ["Sortase"] * 2, "Sortase"),
        (["hypothetical protein"] * 9 + ["lipoprotein"], "hypothetical protein"),
        ([f"{word} family protein" for word in ("YfcC", "ROK", "LppA", "APC")], ""),
        (["", "", "flavodoxin"], "flavodoxin"),
        (["", ""], ""),
    ],
)
def test_a_family_is_named_by_what_its_members_share(products, name):
    assert names_of(products, ["other protein", "some other enzyme"])[0] == name


phrases = st.lists(st.sampled_from(["DNA", "ligase", "of", "(EC", "1)", "A-kinase", "磁", "[x]"]), max_size=5)


@given(st.lists(st.lists(phrases.map(" ".join), min_size=1, max_size=6), min_size=1, max_size=3))
def test_a_name_is_a_members_own_text_whatever_their_order(families):
    names = names_of(*families)
    assert names == names_of(*(family[::-1] for family in families[::-1]))[::-1]
    for name, family in zip(names, families, strict=True):
        assert any(name in product for product in family)


@pytest.mark.parametrize("options", [[], ["--identity", "0.9"]])
@pytest.mark.parametrize("letters", ["ACDEFGHIKLMNPQRSTVWY", "ACGT"])
def test_the_summary_has_name_identity_and_lengths(cluseq, letters, options):
    rng = np.random.default_rng(0)
    fasta = ""
    for product, length in ("ligase", 400), ("helicase", 300):
        ancestor = rng.choice(list(letters), length)
        for member in range(6):  # any two differ in ten places
            copy = ancestor.copy()
            for at in range(20 + 7 * member, 260, 50):
                copy[at] = letters[letters.index(copy[at]) - 1]
            text = "".join(copy[: length - member])
            if letters == "ACGT" and member % 2:
                text = text[::-1].translate(str.maketrans("ACGT", "TGCA"))
            fasta += f">{product}{member} {product} [Some species {member}]\n--{text}\n"
    done = cluseq(
        "cluster", "-", *options, "--summary", "-", "--format", "json", "-o", "members.json", stdin=fasta
    )
    found = {
        row["name"]: (row["identity"], row["shortest"], row["longest"]) for row in json.loads(done.stdout)
    }
    assert found == {
        "ligase": (pytest.approx(390 / 400, abs=0.011), 395, 400),
        "helicase": (pytest.approx(290 / 300, abs=0.011), 295, 300),
    }
