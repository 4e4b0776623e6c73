package dev.oriel.bench.compare;

/** Cases that have tables of their own in the manual, and can be measured without the others. */
enum Section {
    REGULAR("cases examples", ""),
    IRREGULAR("irregular", ", irregular cases"),
    MPI("mpi", ", the package mpi");

    /** What selects its cases on the command line. */
    final String words;

    final String afterTitle;

    Section(String words, String afterTitle) {
        this.words = words;
        this.afterTitle = afterTitle;
    }

    /** Where its figures begin in the README and the manual. */
    String mark() {
        return "<!-- scripts/compare --docs " + (this == REGULAR ? "" : words + " ") + "writes from here -->\n";
    }
}
