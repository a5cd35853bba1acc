// oidc-provider on loopback, with SMART's context added to its token response. It prints its address.
// Its argument is JSON: the `client` to register, and the `scopes` that it knows.

import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const { client, scopes } = JSON.parse(process.argv[2]);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [{ grant_types: ["authorization_code", "refresh_token"], ...client }],
  scopes,
  claims: { openid: ["sub"], fhirUser: ["fhirUser"] },
  conformIdTokenClaims: false,
  enabledJWA: { clientAuthSigningAlgValues: ["RS384", "ES384"] },
  extraParams: ["aud", "launch"],
  features: { devInteractions: { enabled: false } },
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, fhirUser: "Practitioner/doctor" }) }),
  issueRefreshToken: (_, __, code) => code.scopes.has("online_access"),
  pkce: { required: () => true },
  rotateRefreshToken: true,
  ttl: { AccessToken: 300 },
});

// The user signs in and agrees at once. The `launch` value is the patient's id.
const patients = new Map();
provider.use(async (context, next) => {
  if (context.path.startsWith("/interaction/")) {
    const { params } = await provider.interactionDetails(context.req, context.res);
    const grant = new provider.Grant({ accountId: "doctor", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: "doctor" }, consent: { grantId: await grant.save() } };
    patients.set(result.consent.grantId, params.launch);
    return context.redirect(await provider.interactionResult(context.req, context.res, result));
  }
  await next();
  const code = context.oidc?.route === "token" && context.oidc.entities.AuthorizationCode;
  if (code && context.status === 200) {
    Object.assign(context.body, { patient: patients.get(code.grantId), need_patient_banner: true });
  }
});

server.on("request", provider.callback());
console.log(issuer);
