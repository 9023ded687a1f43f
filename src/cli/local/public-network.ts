import { rootCertificates } from "node:tls";

/**
 * The service binding through which `web_fetch` reads pages. Local workerd can reach this machine
 * and its network, so the Worker gets a second network with only public addresses. workerd applies
 * the rule to the address that it connects to, whatever name resolved to it.
 */
export const publicNetworkBinding = {
  PUBLIC_NETWORK: {
    network: {
      allow: ["public"],
      tlsOptions: {
        trustBrowserCas: true,
        // workerd does not find the certificate store of Windows.
        trustedCertificates: process.platform === "win32" ? [...rootCertificates] : [],
      },
    },
  },
};
