/* A run's figures in words, and its tables for a terminal. */
#include "cli/bench.h"

#include <math.h>
#include <stdarg.h>

const char *const bench_headings[BENCH_COLUMNS] = {"time",  "spread",  "throughput", "roofline",
                                                   "error", "compile", "transfer"};
static const int widths[BENCH_COLUMNS] = {8, 6, 17, 8, 7, 8, 8};

__attribute__((format(printf, 2, 3))) static void append(bench_words *words, const char *format,
                                                         ...) {
    const size_t length = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
}

/* Three digits, and no exponent. */
static bench_words figure(double value, const char *prefix, const char *unit) {
    bench_words words = {""};
    if (!isfinite(value))
        return (bench_words){"-"};
    const int decimals = value == 0 ? 0 : (int)fmin(fmax(2 - floor(log10(value * 1.0005)), 0), 5);
    append(&words, "%.*f%s%s", decimals, value, prefix, unit);
    return words;
}

bench_words bench_seconds(double seconds) {
    if (seconds == 0)
        return (bench_words){"0"};
    return seconds < 0.9995e-3 ? figure(seconds * 1e6, " ", "us")
           : seconds < 0.9995  ? figure(seconds * 1e3, " ", "ms")
                               : figure(seconds, " ", "s");
}

bench_words bench_rate(double rate, const char *unit) {
    static const char *const prefixes[] = {" ", " k", " M", " G", " T"};
    size_t power = 0;
    for (; rate >= 999.5 && power + 1 < COUNT_OF(prefixes); power++)
        rate /= 1000;
    bench_words suffix = {""};
    append(&suffix, "%s%s/s", power > 0 && *unit >= 'a' ? " " : "", unit);
    return figure(rate, prefixes[power], suffix.text);
}

bench_words bench_percent(double share) {
    bench_words words = {""};
    if (!isfinite(share))
        return (bench_words){"-"};
    append(&words, "%.*f%%", share < 0.001 ? 2 : share < 0.1, 100 * share);
    return words;
}

bench_words bench_ratio(const cJSON *row) {
    bench_words words = figure(json_number(row, "ratio"), "", "x");
    if (cJSON_GetArraySize(cJSON_GetObjectItem(row, "unlike")) > 0)
        append(&words, "*");
    return words;
}

bench_words bench_mean(const cJSON *device) {
    bench_words words = bench_ratio(device);
    if (json_number(device, "compared_rows") == 0)
        return (bench_words){"no row to compare"};
    append(&words, ", the geometric mean of %.0f rows", json_number(device, "compared_rows"));
    if (json_number(device, "unlike_rows") > 0)
        append(&words, " (%.0f not alike)", json_number(device, "unlike_rows"));
    return words;
}

bench_words bench_roofline(const cJSON *device) {
    const cJSON *limits = cJSON_GetObjectItem(device, "roofline");
    bench_words words = {""};
    if (limits)
        append(&words, "%s in float32, %s in float64, %s",
               bench_rate(json_number(limits, "float32_flops"), "FLOP").text,
               bench_rate(json_number(limits, "float64_flops"), "FLOP").text,
               bench_rate(json_number(limits, "bandwidth"), "B").text);
    if (*json_text(device, "fault"))
        append(&words, "%sFAILED: %s", limits ? "; " : "", json_text(device, "fault"));
    return words.text[0] ? words : (bench_words){"not measured"};
}

static void append_list(bench_words *words, const char *title, const cJSON *list) {
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        if (item == list->child)
            append(words, "%s%s", words->text[0] ? "; " : "", title);
        if (cJSON_IsString(item))
            append(words, "%s%s", item == list->child ? "" : ", ", item->valuestring);
    }
}

bench_words bench_notes(const cJSON *row) {
    bench_words words = {""};
    if (!row)
        append(&words, "not in this run");
    else if (*json_text(row, "reason"))
        append(&words, "left out: %s", json_text(row, "reason"));
    else if (!cJSON_IsTrue(cJSON_GetObjectItem(row, "passed")))
        append(&words, "FAILED: %s", json_text(row, "fault"));
    append_list(&words, "", cJSON_GetObjectItem(row, "fallbacks"));
    append_list(&words, "unlike in ", cJSON_GetObjectItem(row, "unlike"));
    return words;
}

void bench_cells(const cJSON *row, bench_words cells[BENCH_COLUMNS]) {
    const double error = json_number(row, "error");
    cells[0] = bench_seconds(json_number(row, "seconds"));
    cells[1] = bench_percent(json_number(row, "spread"));
    cells[2] = bench_rate(json_number(row, "throughput"), json_text(row, "unit"));
    cells[3] = bench_percent(json_number(row, "roofline_share"));
    cells[4] = (bench_words){"-"};
    if (!isnan(error))
        snprintf(cells[4].text, sizeof cells[4].text, error == 0 ? "%.0f" : "%.1e", error);
    cells[5] = bench_seconds(json_number(row, "compile_seconds"));
    cells[6] = bench_seconds(json_number(row, "transfer_seconds"));
}

static void say_heading(const invocation *call, const cJSON *device) {
    const char *file = json_text(device, "file");
    say(call, "%-10s %s; %s%s%s", json_text(device, "name"), json_text(device, "model"),
        json_text(device, "driver"), *file ? "; from " : "", file);
    say(call, "\n");
    say(call, "%-10s %s", "roofline", bench_roofline(device).text);
    say(call, "\n");
}

static void say_row(const invocation *call, const cJSON *row) {
    bench_words cells[BENCH_COLUMNS], notes = bench_notes(row);
    bench_cells(row, cells);
    say(call, "%-26s %-6s", json_text(row, "operation"), json_text(row, "size"));
    for (int column = 0; cJSON_HasObjectItem(row, "seconds") && column < BENCH_COLUMNS; column++)
        say(call, " %*s", widths[column], cells[column].text);
    say(call, "%s%s", notes.text[0] ? "  " : "", notes.text);
    say(call, "\n");
}

void bench_say_device(const invocation *call, const cJSON *device) {
    say_heading(call, device);
    say(call, "\n%-26s %-6s", "operation", "size");
    for (int column = 0; column < BENCH_COLUMNS; column++)
        say(call, " %*s", widths[column], bench_headings[column]);
    say(call, "\n");
    cJSON *index = bench_index(call->results);
    for (const cJSON *operation = index->child; operation; operation = operation->next)
        for (const cJSON *line = operation->child; line; line = line->next) {
            const cJSON *row = cJSON_GetObjectItemCaseSensitive(line, json_text(device, "name"));
            if (row)
                say_row(call, row);
        }
    cJSON_Delete(index);
    say(call, "\n");
}

static void say_line(const invocation *call, const cJSON *line, const cJSON *first) {
    bench_words marks = {""};
    for (const cJSON *device = first; device; device = device->next) {
        const cJSON *row = cJSON_GetObjectItemCaseSensitive(line, json_text(device, "name"));
        const bool passed = cJSON_IsTrue(cJSON_GetObjectItem(row, "passed"));
        const char *absence = !row ? "-" : *json_text(row, "reason") ? "left out" : "FAILED";
        say(call, " %12s", passed ? bench_seconds(json_number(row, "seconds")).text : absence);
        if (device != first)
            say(call, " %9s", bench_ratio(row).text);
        bench_words title = {""};
        append(&title, "%s in ", json_text(device, "name"));
        append_list(&marks, title.text, cJSON_GetObjectItem(row, "unlike"));
    }
    say(call, "%s%s", marks.text[0] ? "  * unlike: " : "", marks.text);
    say(call, "\n");
}

void bench_say_side_by_side(const invocation *call) {
    const cJSON *first = cJSON_GetObjectItem(call->results, "devices")->child;
    for (const cJSON *device = first; device; device = device->next)
        say_heading(call, device);
    say(call, "\n%-26s %-6s", "operation", "size");
    for (const cJSON *device = first; device; device = device->next)
        say(call, " %12s%s", json_text(device, "name"), device == first ? "" : "     speed");
    say(call, "\n");
    cJSON *index = bench_index(call->results);
    for (const cJSON *operation = index->child; operation; operation = operation->next)
        for (const cJSON *line = operation->child; line; line = line->next) {
            say(call, "%-26s %-6s", operation->string, line->string);
            say_line(call, line, first);
        }
    cJSON_Delete(index);
    say(call, "\n");
    for (const cJSON *device = first ? first->next : NULL; device; device = device->next) {
        say(call, "speed of %s against %s: %s", json_text(device, "name"), json_text(first, "name"),
            bench_mean(device).text);
        say(call, "\n");
    }
}
