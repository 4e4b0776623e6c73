/** Oriel's transport over InfiniBand and RoCE. */
module dev.oriel.rdma {
    requires dev.oriel.ffm;
    requires dev.oriel.rma;
    requires org.agrona;

    provides dev.oriel.transport.TransportProvider with
            dev.oriel.rdma.RdmaProvider;
}
