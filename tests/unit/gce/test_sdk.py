"""Google's own client drives the simulator, which shows that it speaks the real protocol."""

import httplib2
import pytest
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from tests.simulator.gce import ACCESS_TOKEN
from tests.unit.gce.sample_project import STATIC, VIP, WEB_1, WEB_2


def test_simulator_serves_google_api_python_client(gce):
    http = AuthorizedHttp(Credentials(ACCESS_TOKEN), httplib2.Http(proxy_info=None))
    compute = build(
        "compute", "v1", http=http, client_options={"api_endpoint": gce.api_url + "/"}, static_discovery=True
    )
    instances, subnetworks = compute.instances(), compute.subnetworks()
    region, web_1, web_2 = ({"project": gce.project, **more} for more in ({"region": "us-central1"}, WEB_1, WEB_2))

    def finish(request, zone):
        wait = compute.zoneOperations().wait(project=gce.project, zone=zone, operation=request.execute()["name"])
        return wait.execute()

    def update(instance, cidrs):
        [nic] = instances.get(**instance).execute()["networkInterfaces"]
        body = {"fingerprint": nic["fingerprint"], "aliasIpRanges": [{"ipCidrRange": cidr} for cidr in cidrs]}
        return finish(
            instances.updateNetworkInterface(**instance, networkInterface="nic0", body=body), instance["zone"]
        )

    read = subnetworks.get(**region, subnetwork="default", views="WITH_UTILIZATION").execute()
    ranges = [*read["secondaryIpRanges"], {"rangeName": "vips", "ipCidrRange": "10.1.0.0/24"}]
    patch = subnetworks.patch(
        **region, subnetwork="default", body={"fingerprint": read["fingerprint"], "secondaryIpRanges": ranges}
    )
    assert compute.regionOperations().wait(**region, operation=patch.execute()["name"]).execute()["status"] == "DONE"
    assert gce.get_ranges()["vips"] == "10.1.0.0/24"
    with pytest.raises(HttpError, match=r"412.*Invalid fingerprint"):
        patch.execute()

    with pytest.raises(HttpError, match="Cannot simultaneously add and remove"):
        update(web_2, [VIP])
    assert update(web_2, ["10.128.0.60/32", VIP])["error"]["errors"][0]["code"] == "IP_IN_USE_BY_ANOTHER_RESOURCE"
    update(web_1, [])
    update(web_2, ["10.128.0.60/32", VIP])
    assert gce.get_holder(VIP) == "web-2"

    for instance in (web_1, web_2):
        finish(
            instances.deleteAccessConfig(**instance, networkInterface="nic0", accessConfig="External NAT"),
            instance["zone"],
        )
    finish(instances.addAccessConfig(**web_2, networkInterface="nic0", body={"natIP": STATIC}), web_2["zone"])
    assert compute.addresses().list(**region).execute()["items"][0]["users"] == [gce.find_instance("web-2")["selfLink"]]

    request = instances.aggregatedList(project=gce.project, maxResults=1, fields="items/*/instances/name,nextPageToken")
    last_page = instances.aggregatedList_next(request, request.execute()).execute()
    assert last_page == {"items": {"zones/asia-east1-a": {}, "zones/us-central1-b": {"instances": [{"name": "web-2"}]}}}
