#!/usr/bin/env bash
# Downloads public benchmark sets from their origins into data/, where the configs look for them.
#
#     scripts/fetch-data.sh                     lists the sets with their licences
#     scripts/fetch-data.sh fb15k-237 wn18rr    or: all
#
# PLONGE_DATA is another folder to fill, PLONGE_ORIGIN a mirror, and PLONGE_SETS another list.
set -euo pipefail
here=$(dirname "$0")
data=${PLONGE_DATA:-$here/../data}
origin=${PLONGE_ORIGIN:-https://raw.githubusercontent.com}
list=${PLONGE_SETS:-$here/data-sets.txt}
wordnet=${PLONGE_WORDNET:-/usr/share/wordnet}

fail() {
    echo "error: $*" >&2
    exit 1
}

sets() {
    grep '^[a-z]' "$list"
    echo "hierarchy/wordnet-nouns - Princeton University. WordNet 3.0 licence. Made from the files of Debian's wordnet-base."
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

# The files of the set $1, from the repository $2, into the folder $3.
download() {
    awk -v set="$1" '/^[^ ]/ { inside = $1 == set } inside && /^ /' "$list" | while read -r sum path; do
        file=$3/${path##*/}
        curl --fail --silent --show-error --location --retry 2 --output "$file" "$origin/$2/$path"
        [ "$(sha256 <"$file")" = "$sum" ] || fail "$origin/$2/$path does not have its checksum; nothing of $1 was kept"
        if [[ $file == *.tar.gz ]]; then
            mkdir "$3/packed"
            tar -xzf "$file" -C "$3/packed"
            find "$3/packed" -type f \( -name train.txt -o -name valid.txt -o -name test.txt \) -exec mv {} "$3" \;
            rm -r "$3/packed" "$file"
        fi
    done
}

# Each noun synset, named like dog.n.01, with its hypernyms and instance hypernyms.
nouns() {
    [ -f "$wordnet/data.noun" ] || fail "$wordnet has no data.noun; install wordnet-base, or set PLONGE_WORDNET to WordNet 3.0's dict folder"
    awk '/^ / { next }
        FNR == NR { for (i = 1; i <= $3; i++) sense[$1, $(NF - $3 + i)] = i; next }
        { word = tolower($5); name[$1] = sprintf("%s.n.%02d", word, sense[word, $1])
          for (i = 5; $i != "|"; i++) if ($i == "@" || $i == "@i") edges[++count] = $1 " " $(i + 1) }
        END { for (i = 1; i <= count; i++) { split(edges[i], ends, " "); print name[ends[1]] "\t" name[ends[2]] } }
    ' "$wordnet/index.noun" "$wordnet/data.noun" | gzip >"$1/direct.tsv.gz"
}

if [ $# = 0 ]; then
    sets | while read -r set _ terms; do echo "$set: $terms"; done
fi
for wanted; do
    found=$(sets | awk -v name="$wanted" '{ split($1, parts, "/") } name == "all" || name == $1 || name == parts[2]')
    [ -n "$found" ] || fail "there is no set $wanted; run this with no arguments for the list"
    while read -r set repository terms; do
        echo "$set: $terms"
        [ ! -d "$data/$set" ] || continue
        partial=$data/$set.partial
        trap 'rm -rf "$partial"' EXIT
        mkdir -p "$partial"
        if [ "$repository" = - ]; then nouns "$partial"; else download "$set" "$repository" "$partial"; fi
        mv "$partial" "$data/$set"
    done <<<"$found"
done
