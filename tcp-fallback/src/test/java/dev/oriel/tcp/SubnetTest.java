package dev.oriel.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SubnetTest {
    @ParameterizedTest
    @CsvSource({
        "10.1.0.0/16, 10.1.255.3, true",
        "10.1.0.0 / 17, 10.1.128.3, false",
        "10.1.2.3, 10.1.2.3, true",
        "FD00:1::/32, fd00:1:2::9, true",
        "fd00:1::/32, fd00:2::9, false",
        "0.0.0.0/0, fd00::1, false"
    })
    void holdsTheAddressesWithItsPrefix(String subnet, String address, boolean expected) {
        assertEquals(expected, Subnet.parse(subnet).contains(InetAddress.ofLiteral(address)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib0", "eth0.100", "10.0.0.0/33", "10.0.0.0/x"})
    void anythingElseIsNoSubnet(String text) {
        assertNull(Subnet.parse(text));
    }
}
