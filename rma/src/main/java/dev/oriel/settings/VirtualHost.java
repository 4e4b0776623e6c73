package dev.oriel.settings;

/** Consecutive ranks that act as if they had a host of their own. */
public record VirtualHost(int ranks, boolean hasCard) {}
