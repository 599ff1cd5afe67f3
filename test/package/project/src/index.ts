export { default, EndpointDispatcher } from "recado/worker";
