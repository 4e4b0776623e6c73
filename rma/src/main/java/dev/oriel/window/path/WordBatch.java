package dev.oriel.window.path;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.transport.Link;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.WordRun;

/** Lets consecutive 8-byte puts, or accumulates with one operator and element, share one record. */
final class WordBatch {
    private final Outstanding outstanding;
    private final Channel channel;
    private long mark = -1;
    private int lastKind;

    WordBatch(Outstanding outstanding) {
        this.outstanding = outstanding;
        channel = outstanding.channel;
    }

    @SuppressWarnings("EnumOrdinal") // It only tells operators apart.
    void add(Opcode opcode, long offset, Element element, Op op, long value) {
        outstanding.awaitRoom(false, opcode.call);
        boolean atomic = opcode != Opcode.PUT;
        int kind = atomic ? element.code() << Byte.SIZE | op.ordinal() : -1;
        outstanding.context.engine().counters().bytesCopied += atomic ? 0 : Long.BYTES;
        long at = kind == lastKind ? channel.tryExtend(mark, WordRun.PAIR_BYTES) : Link.FULL;
        if (at != Link.FULL) {
            RecordOperations.putPair(channel, at, offset, value);
            return;
        }
        Outgoing record = outstanding.newRecord(RecordType.WORD_RUN).set(WordRun.IS_ATOMIC, atomic);
        record.set(WordRun.OPERATOR, op).set(WordRun.ELEMENT, element.code());
        record.set(WordRun.OFFSET, offset).set(WordRun.VALUE, value).begin(0);
        outstanding.commit();
        mark = channel.mark();
        lastKind = kind;
    }
}
