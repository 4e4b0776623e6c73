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

/**
 * Opens RDMA on the port that {@link PortChoice} gives a rank, or else on the best one that can read its own memory.
 */
public final class RdmaProvider implements TransportProvider {
    private final Verbs verbs;
    private final HostFiles files;

    public RdmaProvider() {
        this(new NativeVerbs(), HostFiles.OF_THIS_HOST);
    }

    RdmaProvider(Verbs verbs, HostFiles files) {
        this.files = files;
        this.verbs = verbs;
    }

    @Override
    public Route route() {
        return Route.RDMA;
    }

    @Override
    public Optional<Transport> open(TransportContext context) {
        PortSurvey survey = new PortSurvey(verbs, files, context.settings());
        List<String> problems = new ArrayList<>(survey.problems());
        List<LocalPort> ports = survey.candidates();
        if (ports.size() > 1) {
            PortTrial trial = new PortTrial(verbs, files, context.settings());
            ports = new PortChoice(ports, trial::obstacleBetween).preferences(context.cpusOfLocalRanksUpToThis());
        }
        for (LocalPort port : ports) {
            try {
                return Optional.of(RdmaTransport.open(() -> new Adapter(verbs, files, port, context), context));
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
