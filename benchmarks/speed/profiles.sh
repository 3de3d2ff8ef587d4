#!/bin/sh
# profiles.sh FASTA LABELS: split a set with one line a sequence into train.fasta and test.fasta, and build
# profiles.hmm, one HMMER profile for each family of the training half.
set -eu
mkdir -p families
awk 'NR == FNR { label[$1] = $2; next }
     /^>/ { id = substr($1, 2); train = !train; if (train) print id "\t" label[id] > "train.tsv" }
     { print > (train ? "train.fasta" : "test.fasta") }
     train { print > ("families/" label[id]) }' "$2" "$1"
for family in families/*; do
    mafft --quiet --anysymbol --thread -1 "$family" > aligned.fasta
    hmmbuild --amino -n "${family#*/}" one.hmm aligned.fasta > /dev/null
    cat one.hmm
done > profiles.hmm
