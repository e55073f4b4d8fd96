/* Edge lists, as people have them. */
#include "tests/files/graph_text.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *edges(const char *text, const gvn_graph_read_options *options) {
    return read_text("g.txt", text, options);
}

static void check_all(const char *const *texts, const char *expected) {
    for (; *texts; texts++)
        if (strcmp(edges(*texts, NULL), expected) != 0)
            TEST_FAIL("%s\ngave: %s", *texts, edges(*texts, NULL));
}

static void every_spelling_gives_the_same_graph(void **state) {
    const char *const texts[] = {
        "7 3\n3 10\n7 10\n",
        "\uFEFF7,3\r\n3,10\r\n7,10",
        "7;3\r3;10\r7;10\r",
        "# a, b; c\n% more\n\n  7 \t 3 \n\n#\n3\t10 # why\n7\t\t10\n\n",
        "7\t3\n3 10\n7\t10\n",
        "\"7\",\"3\"\n,\n 3 , 10 ,,\n7,\t10\n",
        "a b\n7 3\n3 10\n7 10\n",
        "Node A\tNode B\n7\t3\n3\t10\n7\t10\n",
        "Links from 2019 to 2024\n7 3\n3 10\n7 10\n",
        "from to\n1 7 3\n2 3 10\n3 7 10\n",
        "Edge list\nsource target\n7 3\n3 10\n7 10\n",
        "Export,,\nMade on 3 May, 2024\n,,\nSource,Target\n7,3\n3,10\n7,10\n",
        "Export\nid_1;id_2\n7;3\n3;10\n7;10\n",
        "u,v\n7,3\n\xEF\xBB\xBFu,v\n3,10\n7,10\n",
        ",u,v\n0,7,3\n1,3,10\n2,7,10\n",
        ",0,1\n0,7,3\n1,3,10\n2,7,10\n",
        "\tu\tv\n0\t7\t3\n1\t3\t10\n2\t7\t10\n",
        "\"u\" \"v\"\n\"1\" 7 3\n\"4\" 3 10\n\"5\" 7 10\n",
        "id,target,source,note\n1,3,7,\"a, b\"\n2,10,3\n3,10,7,c\n",
        "7 3 1700000000\n3 10 1700000001\n7 10 1700000002\n",
        "7 3 {}\n3 10 {'year': 2, 'kind': 'a'}\n7 10 {}\n",
        "#from,to\n7,3\n#3,7\n3,10\n#note,7\n7,10\n",
        "sep=;\nV1;V2\n7;3\n3;10\n7;10\n",
        ",Unnamed: 0,0,1\n0,0,7,3\n1,1,3,10\n2,2,7,10\n",
        "u,v,note\n7,3,\"two\r\n#lines,3\"\n3,10,5\"\n7,10,\"\n\"\"a\"\"\n\"\n",
        "7 3 0,5\n3 10 1,5\n7 10 a;b\n",
        "7 3 {\"a\": 1, \"b\": 2}\n3 10 {\"a\": 1, \"b\": 2}\n7 10 {\"a\": 1, \"b\": 2}\n",
        "7,3,a;b\n3,10,a;b;c\n7,10,d;e\n",
        "u,v,tags\n7,3,a;b\n3,10,a;b;c\n7,10,d;e\n",
        "7 ; 3 ; 0,5\n3 ; 10 ; 1,5\n7 ; 10 ; 2\n",
        ",Unnamed: 0,u,v\n0,0,7,3\n1,1,3,10\n2,2,7,10\n",
        "Unnamed: 0.1,Unnamed: 0,u,v\n0,0,7,3\n1,1,3,10\n2,2,7,10\n",
        "7 -> 3\n3 -> 10\n7 -> 10\n",
        NULL,
    };
    check_all(texts, "7>3 7>10 3>10 10");
    assert_string_equal(read_text("g.csv.gz", texts[1], NULL), "7>3 7>10 3>10 10");
}

static void ids_are_names(void **state) {
    assert_string_equal(edges("7 007\n+7 7.0\n-7 \"7\"\n0 00\n", NULL),
                        "7>007 007 +7>7.0 7.0 -7>7 0>00 00");
    assert_string_equal(edges("12345678 999999999999999999\n9999999999999999999 \"12345678\"\n"
                              "\"999999999999999999\" 012345678\n",
                              NULL),
                        "12345678>999999999999999999 999999999999999999>012345678 "
                        "9999999999999999999>12345678 012345678");
    const char *const texts[] = {
        "\"New York, NY\",\"a \"\"b\"\"\"\na \"b\",Zoë # 5\n",
        "\"New York, NY\",\" a \"\"b\"\" \"\na \"b\",Zoë # 5\n",
        "from\tto\nNew York, NY\ta \"b\"\na \"b\"\tZoë # 5\n",
        NULL,
    };
    check_all(texts, "New York, NY>a \"b\" a \"b\">Zoë # 5 Zoë # 5");
    assert_string_equal(edges("300\t1917\nTop Gun\t300\n", NULL), "300>1917 1917 Top Gun>300");
    assert_string_equal(edges("1,2\n2,Flat # 5\n", NULL), "1>2 2>Flat # 5 Flat # 5");
    assert_string_equal(edges("Lee, A, Jr;Bo\nBo;Lee, A, Jr\n", NULL),
                        "Lee, A, Jr>Bo Bo>Lee, A, Jr");
    assert_string_equal(edges("user,item\n7,7\n7,x\nx,7\n", WITH(.bipartite = true)),
                        "user:7>item:7 user:7>item:x item:7 item:x user:x>item:7");
    assert_string_equal(edges("7 7\n", WITH(.bipartite = true, .form = GVN_GRAPH_SIMPLE)),
                        "source:7>target:7 target:7>source:7");
}

/* Short names are never compared as text, so each of their bytes must count in another way. */
static void names_that_differ_in_one_byte_stay_apart(void **state) {
    gvn_text text = {0};
    int count = 0;
    for (int length = 1; length <= 18; length++)
        for (int place = 0; place <= length; place++, count++) {
            char name[] = "aaaaaaaaaaaaaaaaaaa";
            name[place] = 'b';
            gvn_text_append(&text, "%.*s,%.*s\n", length, name, length, name);
        }
    scratch_write("g.txt", text.characters);
    gvn_text_release(&text);
    gvn_context *context = open_threads(1);
    gvn_graph *graph;
    ASSERT_OK(gvn_graph_read(context, "g.txt", WITH(.header = GVN_HEADER_ABSENT), &graph, &error));
    assert_int_equal(gvn_graph_vertex_count(graph), count);
    gvn_graph_release(graph);
    gvn_context_close(context);
}

static void a_title_is_no_header_above_ids_that_happen_to_rise(void **state) {
    assert_string_equal(edges("My graph\n1 2 5\n1 3 7\n3 1 2\n", NULL), "1>2 1>3 2 3>1");
}

static void hashtags_are_ids_where_the_file_shows_it(void **state) {
    assert_string_equal(edges("from,to\n#tea,#milk\n# why\n#note\n#ice,b\n", NULL),
                        "#tea>#milk #milk #ice>b b");
    assert_string_equal(edges("tag,user\n#tea,ann\n#ice,ann\n", NULL), "#tea>ann ann #ice>ann");
    assert_string_equal(edges("%x a\na b\nb %x\n", NULL), "%x>a a>b b>%x");
    assert_string_equal(edges("#user,friend\na,b\n#b,c\nb,a\n", NULL), "a>b b>a");
    assert_string_equal(edges("#user,tag\nann,#tea\nbob,#tea\n", NULL), "ann>#tea #tea bob>#tea");
    assert_string_equal(edges("#one\t#two\na\tb\nb\ta\n", NULL), "a>b b>a");
    assert_string_equal(edges("a,b\n#b,c\n#a,c\n#a,d\nb,a\n", NULL), "a>b b>a");
    assert_string_equal(edges("#year,2024\n#by,me\n#of,x\na,b\nb,a\n", NULL), "a>b b>a");
    assert_string_equal(edges("n1,n2\n#n3,n2\nn2,n1\n", NULL), "n1>n2 n2>n1");
    assert_string_equal(edges("from,to\n'=1+1,'tis\n", NULL), "=1+1>'tis 'tis");
}

static void a_quoted_cell_runs_on_over_chunks(void **state) {
    gvn_text text = {0};
    gvn_text_append(&text, "from,to,note\n");
    for (int row = 0; row < 3000; row++)
        gvn_text_append(&text, "1,2,\"\n%0100d\n3,4\"\n", row);
    assert_string_equal(edges(text.characters, WITH(.form = GVN_GRAPH_SIMPLE)), "1>2 2>1");
    gvn_text_append(&text, "5\n");
    ASSERT_HOLDS(edges(text.characters, NULL), "line 9002: expected 2 fields");
    gvn_text_release(&text);
}

static void the_first_row_is_judged_or_asked_about(void **state) {
    assert_string_equal(edges("a b\nb c\n", NULL), "a>b b>c c");
    assert_string_equal(edges("node1 node2\nnode2 node3\n", NULL), "node1>node2 node2>node3 node3");
    assert_string_equal(edges("userId,itemId\na,b\n", NULL), "a>b b");
    assert_string_equal(edges("who,whom,when\na,b,2020\n", NULL), "a>b b");
    assert_string_equal(edges("of it\nfrom to\nit of\n", NULL), "of>it it>of from>to to");
    assert_string_equal(edges("0,1\na,b\nb,c\n", NULL), "a>b b>c c");
    assert_string_equal(edges("column_0,column_1\na,b\nb,c\n", NULL), "a>b b>c c");
    assert_string_equal(edges("V1,V2\na,b\n", NULL), "a>b b");
    assert_string_equal(
        edges("0,1,2\n3,4,.5\n3,4,.5\n3,4,.5\n3,4,.5\n3,4,.5\n3,4,.5\n3,4,.5\n3,4,1.0\n",
              WITH(.form = GVN_GRAPH_SIMPLE)),
        "3>4 4>3");
    const char *const unclear[] = {"word,next,count\nthe,word,4\nword,of,2\n",
                                   "a b\n",
                                   "a b\nc d\n",
                                   "Title\na,b\nc,d\n",
                                   "user1,user2\nuser3,user4\n",
                                   "a 1\n2 3\n"};
    for (size_t index = 0; index < GVN_COUNT_OF(unclear); index++)
        ASSERT_HOLDS(edges(unclear[index], NULL), "give --header or --no-header");
    assert_string_equal(edges("a b\nc d\n", WITH(.header = GVN_HEADER_PRESENT)), "c>d d");
    assert_string_equal(edges("a b\nc d\n", WITH(.header = GVN_HEADER_ABSENT)), "a>b b c>d d");
    assert_string_equal(edges("1 2\n1 3\n1 2\n", WITH(.header = GVN_HEADER_PRESENT)),
                        "1>3 1>2 3 2");
}

static void columns_and_weights(void **state) {
    const char *table = "when;Who;whom;stars\n5;a;b;0,5\n6;b;a;+2e0\n";
    assert_string_equal(edges(table, WITH(.columns = "who, whom,stars")), "a>b=0.5 b>a=2");
    assert_string_equal(edges(table, WITH(.columns = "3,2")), "b>a a>b");
    assert_string_equal(edges(table, WITH(.columns = "2,3", .weights = GVN_WEIGHTS_REQUIRED,
                                          .form = GVN_GRAPH_SIMPLE)),
                        "a>b=2 b>a=2");
    assert_string_equal(edges("a,b,time,Weight\n1,2,9,.5\n", NULL), "1>2=0.5 2");
    const char *braced =
        "1 2 {'a': 7, 'weight': .5}\n2 3 {}\n3 1 {'weight': np.float64(2.0), 'b': 1}\n";
    assert_string_equal(edges(braced, NULL), "1>2=0.5 2>3=1 3>1=2");
    assert_string_equal(edges(braced, WITH(.weights = GVN_WEIGHTS_NONE)), "1>2 2>3 3>1");
    assert_string_equal(edges("weight,a,b\n.5,1,2\n", NULL), "1>2=0.5 2");
    assert_string_equal(edges("a,weight,b\n1,.5,2\n", NULL), "1>2=0.5 2");
    assert_string_equal(edges("a,b,weight\n1,2,-1\n", WITH(.weights = GVN_WEIGHTS_NONE)), "1>2 2");
    ASSERT_HOLDS(edges(table, WITH(.columns = "who,what")), "no column named 'what'");
    ASSERT_HOLDS(edges(table, WITH(.columns = "0,1")), "columns 1 to 4, and no column 0");
    ASSERT_HOLDS(edges(table, WITH(.columns = "who,2")), "one column twice");
    ASSERT_HOLDS(edges(table, WITH(.columns = "who")), "SRC,DST[,WEIGHT]");
    ASSERT_HOLDS(edges("1 2\n", WITH(.weights = GVN_WEIGHTS_REQUIRED)), "--weighted needs");
}

static void faults_name_their_line(void **state) {
    const char *const cases[][2] = {
        {"# none\n", "g.txt has no edges"},
        {"source,target\n", "g.txt has no edges"},
        {"1 2\n\n3\n4 5\n", "g.txt, line 3: expected 2 fields, and found 1"},
        {"1 2\n3 4 5\n4 5\n", "line 2: expected 2 fields, and found 3"},
        {"1 2 9\n3 4 9\n4 5", "line 3: expected 3 fields, and found 2; --columns picks"},
        {"ann\nbob cat\ncat dan\n", "line 1: expected 2 fields"},
        {"user,item,day\n,b,Mon\nb,c,Tue\n", "line 2: column 1 is empty"},
        {"1,2\n#N/A,4\n", "line 2: '#N/A,4' starts with a formula that has failed"},
        {"from,to\na,b\n\n#tea,c\nb,a\n", "line 4: '#tea,c' may be an edge or a comment"},
        {"%x a\na b\nb a\n", "line 1: '%x a' may be an edge or a comment"},
        {"1,2,\"two\nlines\"\n\"3\n\",4,c\n", "line 3: the id in column 1 has a line break"},
        {"My ring\n1 2 5\n2 1 5\n", "'My ring' may be a title, or R's header"},
        {"1,2\n,4\n", "line 2: column 1 is empty"},
        {"1,2,\"two\nlines\n3,4,c\n", "line 1: the quote that opens column 3"},
        {"a,b,weight\n1,2,1\n1,2,0,5\n", "line 3: expected 3 fields, and found 4"},
        {"a,b,weight\n1,2,1\n1,2,\n", "line 3: expected 3 fields, and found 2"},
        {"a,b,weight\n1,2,NaN\n", "line 2: the weight 'NaN' is not a finite number"},
        {"a,b,weight\n1,2,-1\n", "line 2: the weight -1 is negative"},
        {"a,b,weight\n1,2,1e39\n", "beyond the range of float32"},
        {"1 2\n2 Zo\xEB\n", "line 2: the text is not UTF-8"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++)
        ASSERT_HOLDS(edges(cases[index][0], NULL), cases[index][1]);
    ASSERT_HOLDS(read_path("absent.txt", NULL), "cannot read absent.txt");
}

enum {
    PATH_EDGES = 600000 /* Enough for many batches, and for the table of numbers to widen. */
};

/* Dense, sparse and huge numbers, and text. */
static const char *name_at(int64_t step, char name[32]) {
    int64_t number = step % 4 == 0 ? step * 1000003 : step * 6;
    snprintf(name, 32, step % 16 == 1 ? "vertex-%" PRId64 : "%" PRId64, step ? number + 1 : 0);
    return name;
}

static void check_path(const char *path, int threads) {
    gvn_context *context = open_threads(threads);
    gvn_graph *graph;
    gvn_array neighbours;
    char name[32];
    ASSERT_OK(gvn_graph_read(context, path, NULL, &graph, &error));
    gvn_graph_rows(graph, NULL, &neighbours, NULL);
    assert_int_equal(gvn_graph_vertex_count(graph), PATH_EDGES + 1);
    assert_int_equal(gvn_graph_edge_count(graph), PATH_EDGES);
    for (int step = 1; step <= PATH_EDGES; step++) {
        assert_string_equal(gvn_graph_id(graph, step), name_at(step, name));
        assert_int_equal(((int32_t *)neighbours.data)[step - 1], step);
    }
    gvn_graph_release(graph);
    gvn_context_close(context);
}

static void a_long_file_is_read_in_order(void **state) {
    gvn_text text = {0};
    char from[32], to[32];
    for (int step = 0; step < PATH_EDGES; step++)
        gvn_text_append(&text, "%s %s\n%s", name_at(step, from), name_at(step + 1, to),
                        step % 100000 == 5 ? "# note\n" : "");
    scratch_write("g.txt", text.characters);
    check_path("g.txt", 1);
    check_path("g.txt", 3);
    gvn_text_append(&text, "5\n");
    ASSERT_HOLDS(edges(text.characters, NULL), "line 600007: expected 2 fields");
    text.characters[1 << 20] = '\0';
    scratch_write("g.gz", text.characters);
    assert_int_equal(truncate("g.gz", 200000), 0);
    ASSERT_HOLDS(read_path("g.gz", NULL), "the gzip stream is truncated");
    gvn_text_release(&text);
}

static void a_late_recurrence_counts(void **state) {
    for (int numbers = 0; numbers < 2; numbers++) {
        gvn_text text = {0};
        gvn_text_append(&text, "a b\n");
        for (int row = 0; row < 40000; row++)
            gvn_text_append(&text, numbers ? "1 2\n" : "c d\n");
        gvn_text_append(&text, "e a\n");
        ASSERT_HOLDS(edges(text.characters, WITH(.form = GVN_GRAPH_SIMPLE)),
                     numbers ? "line 1: cannot tell" : "a>b a>e b>a c>d d>c e>a");
        gvn_text_release(&text);
    }
}

static void other_formats_are_refused(void **state) {
    static const char *const files[][2] = {
        {"c made up\nc\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"},
        {"p sp 3 2\na 1 2 7\na 2 3 9\n", "DIMACS"},
        {"e 1 2\ne 2 3\ne 1 3\n", "tagged lines"},
        {"YAL1 pp YBR2\nYAL1 pd YCR3 YDR4\n", "SIF"},
        {"1\tpp\t2\n2\tpp\t3\n", "SIF"},
        {"ann likes bob\nbob likes cy\ncy knows ann\n", "triples"},
        {"(0, 1)\n(1, 2)\n", "tuples"},
        {"[(0, 1), (1, 2)]\n", "tuples"},
        {"('a', 'b', {})\n('b', 'a', {})\n", "tuples"},
        {"(0, 0) (0, 1) {}\n(0, 1) (0, 2) {}\n", "tuples"},
        {"[[0,1],\n [1,2]]\n", "tuples"},
        {"0 1 1 0\n1 0 0 0\n1 0 0 1\n0 0 1 0\n", "adjacency matrix"},
        {"0 4 5 0\n4 0 0 0\n5 0 0 2\n0 0 2 0\n", "adjacency matrix"},
        {",a,b,c,d\na,0,4,5,0\nb,0,0,0,0\nc,5,0,0,2\nd,0,0,2,0\n", "adjacency matrix"},
        {"0 0 1 1 2 2 3 3\n1 2 0 3 0 3 1 2\n", "transpose it"},
        {"*Vertices 2\n1 \"a\"\n2 \"b\"\n*Edges\n1 2\n", "Pajek"},
        {"graph [\n node [\n id 0\n ]\n]\n", "GML"},
        {"digraph G {\n a -> b;\n b -> a;\n}\n", "DOT"},
        {"<?xml version='1.0'?>\n<graphml>\n", "XML"},
        {"{\"nodes\": [], \"links\": []}\n", "JSON"},
    };
    for (size_t at = 0; at < GVN_COUNT_OF(files); at++)
        ASSERT_HOLDS(edges(files[at][0], NULL), files[at][1]);
    ASSERT_HOLDS(read_text("g.sif", "1 binds 2\n", NULL), "is SIF");
    ASSERT_HOLDS(read_text("g.adjlist", "1 2 3\n2 3\n3\n", NULL), "is an adjacency list");
    ASSERT_HOLDS(read_text("g.npy", "\x93NUMPY", NULL), "is a NumPy array");
    ASSERT_HOLDS(read_text("g.lgl", "# a\nb 1\n", NULL), "is an LGL file");
    assert_string_equal(edges("a pp b\nb pp c\n", WITH(.columns = "1,3")), "a>b b>c c");
    assert_string_equal(edges("e 1 2\ne 2 3\ne 1 3\n",
                              WITH(.format = GVN_GRAPH_FORMAT_EDGES, .header = GVN_HEADER_ABSENT)),
                        "e>1 e>2 e>1 1 2");
    assert_string_equal(edges("(a) (b)\n(b) (a)\n", NULL), "(a)>(b) (b)>(a)");
    assert_string_equal(edges("\"(0, 0)\" \"(0, 1)\"\n\"(0, 1)\" x\n", NULL),
                        "(0, 0)>(0, 1) (0, 1)>x x");
    assert_string_equal(edges("c p\np e\ne c\n", NULL), "c>p p>e e>c");
    assert_string_equal(edges("1 tea 2\n2 tea 1\n", NULL), "1>tea tea 2>tea");
}

static void the_undirected_form_keeps_every_edge(void **state) {
    assert_string_equal(edges("1 2 3\n2 1 4\n2 2 5\n",
                              WITH(.form = GVN_GRAPH_UNDIRECTED, .weights = GVN_WEIGHTS_REQUIRED)),
                        "1>2=4 1>2=3 2>1=3 2>1=4 2>2=5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_spelling_gives_the_same_graph),
        SCRATCH_TEST(ids_are_names),
        SCRATCH_TEST(names_that_differ_in_one_byte_stay_apart),
        SCRATCH_TEST(a_title_is_no_header_above_ids_that_happen_to_rise),
        SCRATCH_TEST(hashtags_are_ids_where_the_file_shows_it),
        SCRATCH_TEST(a_quoted_cell_runs_on_over_chunks),
        SCRATCH_TEST(the_first_row_is_judged_or_asked_about),
        SCRATCH_TEST(columns_and_weights),
        SCRATCH_TEST(faults_name_their_line),
        SCRATCH_TEST(a_long_file_is_read_in_order),
        SCRATCH_TEST(a_late_recurrence_counts),
        SCRATCH_TEST(other_formats_are_refused),
        SCRATCH_TEST(the_undirected_form_keeps_every_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
