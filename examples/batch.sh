#!/bin/sh
# For a batch: mine one log at 100 thresholds, and save each result as CSV.
#
#   examples/batch.sh http://127.0.0.1:8000 games.csv results/
set -eu
url=$1 log_path=$2 output_directory=$3
call_api() { curl -sS --fail-with-body ${KEY:+-H "Authorization: Bearer $KEY"} "$@"; }

mkdir -p "$output_directory"
call_api -T "$log_path" "$url/v1/datasets/batch?replace=true" -o "$output_directory/dataset.json"

# Submit them all first, so that the workers never wait. The Location header has each job's path.
for min_count in $(seq 20 119); do
    call_api "$url/v1/jobs" -o /dev/null -w "$min_count %header{location}\n" \
        -d "{\"dataset\": \"batch\", \"min_count\": $min_count, \"max_items\": 3, \"rank\": \"balance\", \"top\": 50}"
done >"$output_directory/jobs"

while read -r min_count job_path; do
    call_api "$url$job_path?wait=3600" -o /dev/null
    call_api "$url$job_path/patterns?format=csv" -o "$output_directory/$min_count.csv"
done <"$output_directory/jobs"
echo "Saved 100 results in $output_directory"
