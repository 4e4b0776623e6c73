package dev.oriel.rdma;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.ffm.verbs.NativeVerbs;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Opens RDMA on the best port that can read its own memory. */
public final class RdmaProvider implements TransportProvider {
    private final Verbs verbs;

    public RdmaProvider() {
        this(new NativeVerbs());
    }

    RdmaProvider(Verbs verbs) {
        this.verbs = verbs;
    }

    @Override
    public Route route() {
        return Route.RDMA;
    }

    @Override
    public Optional<Transport> open(TransportContext context) {
        PortSurvey survey = new PortSurvey(verbs, context.settings());
        List<String> problems = new ArrayList<>(survey.problems());
        for (LocalPort port : survey.candidates()) {
            try {
                return Optional.of(RdmaTransport.open(new Adapter(verbs, port, context), context));
            } catch (OutOfResourcesException e) {
                throw e;
            } catch (OrielException e) {
                problems.add(e.getMessage());
            }
        }
        if (problems.isEmpty()) {
            return Optional.empty();
        }
        throw new OrielException(String.join("; ", problems));
    }
}
