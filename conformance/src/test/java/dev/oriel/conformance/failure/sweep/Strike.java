package dev.oriel.conformance.failure.sweep;

/** What happens to one rank, and when. */
enum Strike {
    INTERRUPT_BEFORE(Fault.INTERRUPT, Moment.BEFORE),
    INTERRUPT_WAITING(Fault.INTERRUPT, Moment.WAITING),
    INTERRUPT_MOVING(Fault.INTERRUPT, Moment.MOVING),
    CLOSE_MIDWAY(Fault.CLOSE, Moment.MIDWAY),
    CLOSE_WAITING(Fault.CLOSE, Moment.WAITING),
    CLOSE_MOVING(Fault.CLOSE, Moment.MOVING),
    REVOKE_BEFORE(Fault.REVOKE, Moment.BEFORE),
    REVOKE_WAITING(Fault.REVOKE, Moment.WAITING),
    REVOKE_MOVING(Fault.REVOKE, Moment.MOVING),
    UNWIND_BEFORE(Fault.UNWIND, Moment.BEFORE),
    UNWIND_MIDWAY(Fault.UNWIND, Moment.MIDWAY),
    THROW_IN_CALLBACK(Fault.THROW, Moment.CALLBACK);

    enum Fault {
        INTERRUPT,
        /** The memory that the call uses is closed. */
        CLOSE,
        REVOKE,
        /** The program throws, and closes all that it has opened. */
        UNWIND,
        /** The program throws, catches that outside the call, and closes nothing. */
        THROW
    }

    enum Moment {
        /** On the rank's own thread, while the others are already in the call. */
        BEFORE,
        /** On its own thread: between a start and its await, in an epoch or a callback, or else just after the call. */
        MIDWAY,
        /** On its own thread, in a callback. */
        CALLBACK,
        /** From another thread, while the rank waits for the others, which have not begun. */
        WAITING,
        /** From another thread, at a random time while all ranks are in the call. Interrupts keep coming. */
        MOVING
    }

    final Fault fault;
    final Moment moment;

    Strike(Fault fault, Moment moment) {
        this.fault = fault;
        this.moment = moment;
    }

    boolean suits(Call call) {
        return moment != Moment.CALLBACK || call.callsBack();
    }
}
