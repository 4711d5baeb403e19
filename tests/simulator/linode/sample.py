"""The account that the modules' examples and the manual use."""

from tests.simulator.linode.api import Linode

VIP = "192.0.2.50"
RANGE = "2001:db8:1::/64"


def create_sample_account(**options):
    """Return an unstarted simulator. web-1 (101) owns VIP and RANGE; web-2 (102) and web-3 (103) are in its region."""
    linode = Linode(**options)
    linode.add_linode("web-1", ipv4=["192.0.2.10", VIP, "192.168.128.10"], slaac="2001:db8::10", ranges=[RANGE])
    linode.add_linode("web-2", ipv4=["192.0.2.20"], slaac="2001:db8::20")
    linode.add_linode("web-3", ipv4=["192.0.2.30"], slaac="2001:db8::30", interfaces=True)
    linode.add_linode("far", ipv4=["203.0.113.10", "203.0.113.11"], region="eu-west")
    linode.forward_records = {
        "mail.example.com": {"192.0.2.10", "2001:db8::10"},
        "web-2.example.com": {"192.0.2.20"},
        "www.example.com": {VIP, "2001:db8:1::80"},
    }
    return linode
