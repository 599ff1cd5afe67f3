import type { EndpointOptions } from "../../../contract/kinds.js";
import type { Locale } from "../../../contract/tenants.js";
import { partitionOf, regionAt } from "../../../destinations/aws/regions.js";
import type { KindOnScreen, Replacements } from "../kind.js";
import { englishForService, portugueseForService } from "../service-words.js";
import { causeIn } from "./causes.js";
import { englishForAws, portugueseForAws } from "./words.js";

/** Holds what is known of a resource so far. A region that isn't known is a placeholder. */
interface Resource {
  url: URL | null;
  options: EndpointOptions;
  partition: string;
  region: string;
}

interface AwsService extends Pick<KindOnScreen, "showsSigning" | "targetIn"> {
  service: string;
  /** Sentences call the service by this. Portuguese puts "o" before it. */
  names: Record<Locale, string>;
  /** The key must be allowed this action, and no other. */
  action: string;
  /** Returns the ARN, with a `<PLACEHOLDER>` for each unknown part, or null if the service there has no IAM. */
  arnOf(resource: Resource): string | null;
  words: Record<Locale, Replacements>;
}

/** Makes the screens for a service that takes AWS's access keys. */
export function aws({ names, action, arnOf, words, ...shown }: AwsService): KindOnScreen {
  const { en, "pt-BR": pt } = names;
  return {
    ...shown,
    isOwnReceiver: false,
    showsItem: true,
    examplePayload: "{ event: webhook.eventType, body: webhook.payload }",
    words: {
      en: [englishForService(en), englishForAws(en), words.en],
      "pt-BR": [portugueseForService(pt), portugueseForAws(pt), words["pt-BR"]],
    },
    causeIn,

    policyFor({ url, options, region: given }) {
      const region = (url && regionAt(url)) ?? given ?? "<REGION>";
      const arn = arnOf({ url, options, region, partition: partitionOf(region) });
      if (arn === null) return null;
      const statement = { Effect: "Allow", Action: action, Resource: arn };
      return { Version: "2012-10-17", Statement: [statement] };
    },
  };
}
