package dev.oriel.verify;

import dev.oriel.Route;
import dev.oriel.transport.CardFacts;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Names the hosts and ports of a job, and finds the odd ones among them. */
final class Cluster {
    private final Layout layout;
    private final List<Site> sites;
    private final boolean namesRepeat;
    private final Set<String> fallbacks = new LinkedHashSet<>();

    Cluster(Layout layout, List<Site> sites) {
        this.layout = layout;
        this.sites = sites;
        namesRepeat = sites.stream().map(Site::hostName).distinct().count() < layout.hosts.size();
    }

    static String nameOf(Route route) {
        return route == Route.SHARED_MEMORY ? "shm" : route.name().toLowerCase(Locale.ROOT);
    }

    /** Where one machine stands for several hosts, each is numbered. */
    String hostOf(int rank) {
        return sites.get(rank).hostName() + (namesRepeat ? "#" + layout.hostOf(rank) : "");
    }

    String portOf(int rank) {
        return (hostOf(rank) + " " + sites.get(rank).port()).strip();
    }

    /** Returns 0 without a card, or if the rate is not known. */
    double linkRateOf(int rank) {
        CardFacts card = sites.get(rank).card();
        return card == null ? 0 : card.gigabitsPerSecond();
    }

    String pair(int origin, int target) {
        return (origin == Trials.SEVERAL ? "" : "from " + portOf(origin) + " ") + "to " + portOf(target);
    }

    /** Names the one end that all breaches have in common, if there is one. */
    String whereBroken(List<Trials> broken) {
        Set<String> pairs = new LinkedHashSet<>();
        Set<String> common = new HashSet<>(endsOf(broken.getFirst()));
        for (Trials each : broken) {
            pairs.add(pair(each.origin(), each.target()));
            common.retainAll(endsOf(each));
        }
        return common.size() == 1 ? "at " + common.iterator().next() : Findings.listed(pairs);
    }

    private List<String> endsOf(Trials trials) {
        return IntStream.of(trials.origin(), trials.target())
                .filter(rank -> rank != Trials.SEVERAL)
                .mapToObj(this::portOf)
                .toList();
    }

    void findFallbacks(List<Trials> all, Findings findings) {
        Set<String> found = new LinkedHashSet<>();
        for (Trials each : all) {
            if (each.route() == Route.TCP
                    && sites.get(each.origin()).card() != null
                    && sites.get(each.target()).card() != null) {
                found.add(portOf(Math.min(each.origin(), each.target())) + " and "
                        + portOf(Math.max(each.origin(), each.target())));
            }
        }
        found.removeAll(fallbacks);
        if (fallbacks.addAll(found)) {
            findings.fail(
                    "RDMA does not connect, and TCP took over, between " + Findings.listed(found),
                    "follow the warning on standard error, which names the cause");
        }
    }

    void compareCards(Findings findings) {
        Set<String> without = where(site -> site.card() == null && !site.lacksCardOnPurpose());
        if (sites.stream().anyMatch(site -> site.card() != null) && !without.isEmpty()) {
            findings.fail(
                    "other hosts use RDMA, but not " + Findings.listed(without),
                    "run oriel info there, which says why");
        } else if (layout.hosts.size() > 1 && !without.isEmpty()) {
            findings.warn("no host uses RDMA", "if they have cards, run oriel info on one, which says why");
        }
        warnOfCards(
                findings,
                card -> card.lockableBytes() != Long.MAX_VALUE,
                "locked memory, and so the size of windows, is limited on ",
                "ulimit -l unlimited; under Slurm, LimitMEMLOCK=infinity for slurmd and PropagateResourceLimitsExcept=MEMLOCK");
        warnOfCards(
                findings,
                card -> !card.hasAtomics(),
                "the card has no atomics that work, so locks need the target's CPU, on ",
                "newer firmware or a newer card");
        warnOfOddOnes(
                findings,
                "link rate",
                card -> CardFacts.rate(card.gigabitsPerSecond()),
                "reseat or replace the cable, and check the switch's port");
        warnOfOddOnes(findings, "MTU", card -> Integer.toString(card.mtuBytes()), "give all interfaces the same MTU");
        warnOfOddOnes(findings, "firmware", CardFacts::firmware, "give all cards of one model the same firmware");
    }

    private void warnOfOddOnes(Findings findings, String property, Function<CardFacts, String> value, String cure) {
        Map<String, Set<String>> portsByValue = new LinkedHashMap<>();
        for (int rank = 0; rank < sites.size(); rank++) {
            CardFacts card = sites.get(rank).card();
            if (card != null) {
                portsByValue
                        .computeIfAbsent(value.apply(card), _ -> new LinkedHashSet<>())
                        .add(portOf(rank));
            }
        }
        portsByValue.entrySet().stream()
                .max(Comparator.comparingInt(entry -> entry.getValue().size()))
                .ifPresent(usual -> portsByValue.forEach((odd, ports) -> {
                    if (!odd.equals(usual.getKey())) {
                        findings.warn(
                                "the %s is %s on others, but %s on %s"
                                        .formatted(property, usual.getKey(), odd, Findings.listed(ports)),
                                cure);
                    }
                }));
    }

    private void warnOfCards(Findings findings, Predicate<CardFacts> isAffected, String what, String cure) {
        Set<String> ports = where(site -> site.card() != null && isAffected.test(site.card()));
        if (!ports.isEmpty()) {
            findings.warn(what + Findings.listed(ports), cure);
        }
    }

    private Set<String> where(Predicate<Site> condition) {
        return IntStream.range(0, sites.size())
                .filter(rank -> condition.test(sites.get(rank)))
                .mapToObj(this::portOf)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
