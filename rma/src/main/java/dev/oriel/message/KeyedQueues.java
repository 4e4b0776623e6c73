package dev.oriel.message;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A first-in, first-out queue for each key. Items bring their own nodes, so that each step takes constant time. */
final class KeyedQueues<T> {
    static final class Node<T> {
        final T item;
        private Node<T> previous = this;
        private Node<T> next = this;
        private long key;

        Node(T item) {
            this.item = item;
        }
    }

    private final Long2ObjectHashMap<Node<T>> heads = new Long2ObjectHashMap<>();

    boolean isEmpty() {
        return heads.isEmpty();
    }

    void add(long key, Node<T> node) {
        node.key = key;
        Node<T> head = heads.putIfAbsent(key, node);
        if (head != null) {
            node.next = head;
            node.previous = head.previous;
            head.previous.next = node;
            head.previous = node;
        }
    }

    void remove(Node<T> node) {
        if (node.next == node) {
            heads.remove(node.key);
            return;
        }
        heads.replace(node.key, node, node.next);
        node.previous.next = node.next;
        node.next.previous = node.previous;
        node.next = node;
        node.previous = node;
    }

    @Nullable
    T first(long key) {
        Node<T> head = heads.get(key);
        return head == null ? null : head.item;
    }

    /** The action must not change the queues. */
    void forEach(long key, Consumer<T> action) {
        Node<T> head = heads.get(key);
        for (Node<T> node = head; node != null; node = node.next == head ? null : node.next) {
            action.accept(node.item);
        }
    }

    List<T> allItems() {
        List<T> items = new ArrayList<>();
        heads.forEachLong((key, _) -> forEach(key, items::add));
        return items;
    }
}
