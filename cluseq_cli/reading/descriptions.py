"""What a sequence's header says that it is, without the fields that databases and tools put around that."""

import re

# Where a header has one of these, it holds the product.
_PRODUCT_FIELD = re.compile(
    r"\[(?:protein|product)=(.*?)\](?= \[|$)"  # NCBI's coding sequences
    r"|RecName: Full=([^;{]*)|SubName: Full=([^;{]*)"  # UniProt's flat files
    r"|\bdescription:(.*)"  # Ensembl
    r'|\b(?:product|desc|description|def)="?(.*?)(?:[";]| \||$| \w+=)'
    r"|^\| Symbols:[^|]*\|([^|]*)"  # TAIR
)
_FURTHER_HEADERS = re.compile(r"\x01.*| >\S.*")  # of a sequence that several entries share
_AROUND = re.compile(
    r" (?:OS|OX|GN|Tax)=.*"  # UniProt's fields, whose values hold spaces
    r"|^# \d+ # .*|^(?:pep|cds|cdna|ncrna) \S+:.*"  # Prodigal's and Ensembl's coordinates
    r"|(?<!\S)\[\w+[=:][^\]]*\]"  # NCBI's fields
    r"|(?<!\S)\[(?:[A-Z][a-z]{3,}|(?:\[\w+\]|[^\s\[\]]+) [^\[\]]+)\]\.?$"  # its organism, but not [Cu-Zn]
    r"|(?<!\S)(?:\w+=|mol:|length:|\d:[YN]:)\S*"  # fields of assemblers, the PDB and sequencers
    r"|(?:MULTISPECIES|PREDICTED|LOW QUALITY PROTEIN|UNVERIFIED|MAG|TPA\w*): "
)
_ASIDES = re.compile(
    r", partial\b.*|,? (?:complete|whole) (?:genome|sequence|cds)\b.*| \(Fragments?\)"
    r"| \((?:plasmid|chloroplast|mitochondrion)\)|,? (?:isoform|transcript variant) \w+|^Isoform \S+ of "
)
_SAYS_NOTHING = re.compile(
    r"(?:(?:conserved|putative|predicted|probable) )*(?:hypothetical|uncharacteri[sz]ed|unknown|unnamed"
    r"|predicted|expressed|protein of unknown function$)(?: conserved)?(?: protein)?(?: \S+)?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{2}")
_LONGEST = 1000  # characters that are looked at


def product_of(header: str) -> str:
    """Return "" if the header has nothing but an id and fields."""
    text = " ".join(_FURTHER_HEADERS.sub("", header[:_LONGEST]).split()[1:])
    if field := _PRODUCT_FIELD.search(text):
        text = "".join(filter(None, field.groups()))
    product = _ASIDES.sub("", " ".join(_AROUND.sub(" ", text).split())).strip(" .,;|")
    return product if _WORD.search(product) else ""


def says_nothing(product: str) -> bool:
    """Tell "hypothetical protein" and its like, also where a locus tag follows."""
    return bool(_SAYS_NOTHING.fullmatch(product))
