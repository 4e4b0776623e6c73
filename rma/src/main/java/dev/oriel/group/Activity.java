package dev.oriel.group;

/** What a rank's windows are doing, summed up for {@code oriel top}. It is reused, so nothing is allocated. */
public final class Activity {
    /** Fragments that this rank has sent, and that it does not know to have been applied. */
    public long unconfirmedFragments;

    /** The open epochs, separated by spaces. */
    public final StringBuilder epochs = new StringBuilder();

    public void addEpoch(String kind) {
        epochs.append(epochs.isEmpty() ? "" : " ").append(kind);
    }
}
