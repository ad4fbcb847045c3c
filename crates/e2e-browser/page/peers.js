// WebRTC sends its packets past any proxy. A browser that we start has a switch against that; in a
// remote one, pages do without WebRTC. This runs in the page's own world.

for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);
