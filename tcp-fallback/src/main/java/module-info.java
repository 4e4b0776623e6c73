/** Oriel's transport over TCP. */
module dev.oriel.tcp {
    requires dev.oriel.ffm;
    requires dev.oriel.rma;
    requires jdk.net;
    requires org.agrona;

    provides dev.oriel.transport.TransportProvider with
            dev.oriel.tcp.TcpProvider;
}
