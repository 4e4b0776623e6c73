package dev.oriel.data.checkpoint;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class PlacementTest {
    @Property(seed = "1", tries = 500)
    void copiesLieOnDifferentRanksAndOnAsManyHostsAsCanBe(
            @ForAll @Size(min = 1, max = 12) List<@IntRange(max = 4) Integer> hosts,
            @ForAll @IntRange(max = 14) int copies) {
        Placement placement =
                new Placement(hosts.stream().mapToInt(host -> host).toArray(), copies);
        int holdersWanted = Math.min(copies + 1, hosts.size());
        for (int owner = 0; owner < hosts.size(); owner++) {
            List<Integer> holders = placement.holdersOf(owner);
            assertEquals(owner, holders.getFirst());
            assertEquals(holdersWanted, holders.size());
            assertEquals(holdersWanted, Set.copyOf(holders).size());
            assertEquals(
                    Math.min(holdersWanted, Set.copyOf(hosts).size()),
                    holders.stream().map(hosts::get).distinct().count());
        }
    }

    @Test
    void equalHostsShareTheLoadEqually() {
        Placement placement = new Placement(new int[] {0, 0, 0, 3, 3, 3, 6, 6, 6}, 4);
        for (int holder = 0; holder < 9; holder++) {
            assertEquals(5, placement.ownersHeldBy(holder).length);
        }
    }
}
