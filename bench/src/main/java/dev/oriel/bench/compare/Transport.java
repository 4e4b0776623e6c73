package dev.oriel.bench.compare;

import java.util.Locale;

/** What a comparison runs over. */
enum Transport {
    SHM("Shared memory", 0.50, 0.70),
    TCP("TCP", 0.63, 0.90);

    private final String title;
    private final double targetOfTheTwelve;
    private final double targetOfThePackage;

    Transport(String title, double targetOfTheTwelve, double targetOfThePackage) {
        this.targetOfThePackage = targetOfThePackage;
        this.title = title;
        this.targetOfTheTwelve = targetOfTheTwelve;
    }

    /** The highest geometric mean of the twelve cases' ratios that Oriel aims for. */
    double targetOfTheTwelve() {
        return targetOfTheTwelve;
    }

    /** The same for the cases of the package {@code mpi}. */
    double targetOfThePackage() {
        return targetOfThePackage;
    }

    String title() {
        return title;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
